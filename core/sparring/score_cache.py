"""Remembers one critic's scores, so that a text is not scored twice."""

import hashlib
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from sparring.samples import Samples

CAPACITY = 500_000
KEY_BYTES = 16


def keys_of(samples: Samples) -> list[bytes]:
    """A digest of each text with its group, which keeps the cache small however long texts are."""
    return [
        hashlib.sha256(f"{group!r}{text}".encode(errors="surrogatepass")).digest()[:KEY_BYTES]
        for text, group in zip(samples.texts, samples.groups, strict=True)
    ]


class ScoreCache(dict[bytes, float]):
    """Scores by key, oldest first."""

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
