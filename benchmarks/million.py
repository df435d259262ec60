"""Loads a million different news stories, made by recombining the sentences of a few.

python -m benchmarks.million NEWS.json.gz [STORIES]
"""

import gzip
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sparring

STORIES_IN_A_SHARD = 50_000


def write_shards(source, folder, count):
    """Each story has as many sentences as a real one. Return the characters written."""
    with gzip.open(source, "rt", encoding="utf-8") as file:
        stories = [sparring.split_sentences(json.loads(line)["text"]) for line in file]
    pool, chance, size = [each for story in stories for each in story], random.Random(0), 0
    for first in range(0, count, STORIES_IN_A_SHARD):
        with gzip.open(
            folder / f"{first:07}.json.gz", "wt", compresslevel=1, encoding="utf-8"
        ) as file:
            for _ in range(min(STORIES_IN_A_SHARD, count - first)):
                text = "".join(chance.choices(pool, k=len(chance.choice(stories))))
                size += len(text)
                file.write(json.dumps({"text": text}) + "\n")
    return size


if __name__ == "__main__":
    wanted = int(sys.argv[2]) if sys.argv[2:] else 1_000_000
    with tempfile.TemporaryDirectory() as place:
        characters, start = write_shards(sys.argv[1], Path(place), wanted), time.monotonic()
        words = ["check", "fnet-autoencoder-paper", "--data", f"{place}/*.json.gz"]
        subprocess.run([sys.executable, "-m", "sparring", *words], check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    print(f"{wanted:,} stories of {characters / wanted:,.0f} characters on average:")
    print(
        f"read, split and encoded in {time.monotonic() - start:.0f} s, with a peak of "
        f"{peak / 1e9:.2f} GB"
    )
