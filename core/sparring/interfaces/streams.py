"""Random streams that depend on what they are for, never on what was drawn before."""

import hashlib
import json
import os
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np
import torch


class Stream:
    """Random numbers named by a key such as (seed, stage, step, purpose).

    Equal keys give equal numbers, so a run's position is all the random state there is to save.
    """

    def __init__(self, *key: int | str) -> None:
        self.key = key
        digest = hashlib.blake2b(json.dumps(key).encode(), digest_size=4).digest()
        self.seed = int.from_bytes(digest)
        """32 bits: what scikit-learn accepts, and all that torch's CPU generator uses."""
        self._torch: dict[torch.device, torch.Generator] = {}

    def fork(self, *purpose: int | str) -> "Stream":
        """An independent stream, the same one each time that `purpose` is asked for."""
        return Stream(*self.key, *purpose)

    @cached_property
    def python(self) -> random.Random:
        return random.Random(self.fork("python").seed)

    @cached_property
    def numpy(self) -> np.random.Generator:
        return np.random.default_rng(self.fork("numpy").seed)

    def torch(self, device: torch.device) -> torch.Generator:
        if device not in self._torch:
            self._torch[device] = torch.Generator(device).manual_seed(self.fork("torch").seed)
        return self._torch[device]


class GlobalGenerators:
    """Those of Python, numpy and torch, as something that can be saved."""

    def __init__(self, device: torch.device) -> None:
        self.of_torch = [torch.default_generator]
        if device.type == "cuda":
            torch.cuda.init()
            self.of_torch.append(torch.cuda.default_generators[device.index or 0])

    def state_dict(self) -> list[Any]:
        return [random.getstate(), np.random.get_state(), *(e.get_state() for e in self.of_torch)]

    def load_state_dict(self, state: Sequence[Any]) -> None:
        random.setstate(state[0])
        np.random.set_state(state[1])
        for generator, each in zip(self.of_torch, state[2:], strict=False):
            generator.set_state(each.cpu())


@contextmanager
def seeded_globals(stream: Stream, device: torch.device) -> Iterator[None]:
    """Seed the global generators, which DEAP and dropout use, and put them back afterwards."""
    current = GlobalGenerators(device)
    before = current.state_dict()
    random.seed(stream.fork("global python").seed)
    np.random.seed(stream.fork("global numpy").seed)
    for generator in current.of_torch:
        generator.manual_seed(stream.fork("global torch").seed)
    try:
        with _repeatable_kernels() if device.type == "cuda" else nullcontext():
            yield
    finally:
        current.load_state_dict(before)


@contextmanager
def _repeatable_kernels() -> Iterator[None]:
    """Some GPU kernels add in any order unless told. A warning names one that cannot comply."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode(before or "warn")
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before)
