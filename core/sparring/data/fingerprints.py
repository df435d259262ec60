"""Tells whether a text is a training text, without keeping any."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparring.data.corpus import essence
from sparring.data.dataset import CHARACTERS_FOR_A_TOKEN, Dataset
from sparring.data.samples import Samples
from sparring.data.tokens import Tokens

Fingerprints = NDArray[np.uint64]
ROWS_AT_ONCE = 20_000


def of_training_texts(data: Dataset) -> Fingerprints:
    """Each as it was written, and as the generator learned it: cut, divided or in sentences."""
    longest, base = CHARACTERS_FOR_A_TOKEN * (data.tokenizer.max_length + 8), data.base
    whole = _of_texts(each.text for each in data.corpus.train if len(each.text) <= longest)
    return np.union1d(whole, _of_tokens(base.encoded("train").tokens(base.tokenizer)))


def are_among(known: Fingerprints, texts: list[str], tokenizer: Any) -> NDArray[np.bool_]:
    return np.isin(_of_texts(texts), known) | np.isin(
        _of_tokens(Samples(texts).tokens(tokenizer)), known
    )


def _of_texts(texts: Iterable[str]) -> Fingerprints:
    return np.frombuffer(b"".join(essence(text)[:8] for text in texts), dtype="<u8")


def _of_tokens(tokens: Tokens) -> Fingerprints:
    ids, lengths = tokens.ids.cpu().numpy(), tokens.lengths.cpu().numpy()
    weights = np.full(ids.shape[1], 0x9E3779B97F4A7C15, np.uint64).cumprod()
    found = []
    for start in range(0, len(ids), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        inside = np.arange(ids.shape[1]) < lengths[rows, None]
        found.append(((ids[rows] + 1) * inside).astype(np.uint64) @ weights)
    return np.concatenate([weights[:0], *found])
