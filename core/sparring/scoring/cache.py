"""Remembers one critic's scores, so that a text is not scored twice."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from sparring.data.samples import Samples

CAPACITY = 500_000
KEY_BYTES = 16


def keys_of(samples: Samples, scope: str = "") -> list[bytes]:
    """A digest of each text with all that it carries, which keeps a cache of long texts small."""
    rows = zip(samples.texts, samples.groups, samples.prompts, samples.columns, strict=True)
    keys = []
    for text, group, prompt, columns in rows:
        rest = (
            "" if prompt is None and not columns else json.dumps([prompt, columns], sort_keys=True)
        )
        whole = f"{scope}{rest}{group!r}{text}".encode(errors="surrogatepass")
        keys.append(hashlib.sha256(whole).digest()[:KEY_BYTES])
    return keys


class ScoreCache(dict[bytes, float]):
    """Scores by key, oldest first."""

    def missing(self, keys: Iterable[bytes]) -> dict[bytes, int]:
        """The first row of each key that is not here, in row order."""
        rows: dict[bytes, int] = {}
        for row, key in enumerate(keys):
            if key not in self:
                rows.setdefault(key, row)
        return rows

    def trim(self) -> None:
        """Once over capacity, forget the older half."""
        if len(self) > CAPACITY:
            for key in list(islice(self, len(self) - CAPACITY // 2)):
                del self[key]

    def state_dict(self) -> dict[str, Any]:
        keys = np.frombuffer(b"".join(self), dtype=np.uint8).reshape(-1, KEY_BYTES)
        return {"keys": keys, "scores": np.array(list(self.values()), dtype=np.float64)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.clear()
        self.update(zip(map(bytes, state["keys"]), state["scores"].tolist(), strict=True))
