"""The one place that calls a critic: in batches, several at once, with retries, all counted."""

from __future__ import annotations

import asyncio
import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from sparring.data.samples import Samples
from sparring.data.tokens import Tokens
from sparring.errors import RunError, SparringError, TryLater, UsageError, explained, explaining
from sparring.interfaces.critic import Advises, Critic
from sparring.scoring.calls import Calls
from sparring.scoring.options import ScorerOptions

NO_ANSWER = -math.inf
"""For a text that failed or was not sent. NaN is an answer: that the text cannot be scored."""
FIRST_WAIT, LONGEST_WAIT = 0.1, 60.0
BUGS = (SparringError, ArithmeticError, AssertionError, ImportError, NameError, TypeError)
"""Trying again would not help."""
ALONE_AFTER_A_FAILURE = 1000
"""A batch that raises loses all its answers, so this many texts must then succeed one by one."""

Keys = Sequence[bytes | None]


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One for the process: a critic's client is tied to it, and a notebook's own is busy."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


class Sender:
    def __init__(self, name: str, critic: Critic, options: ScorerOptions) -> None:
        self.name, self.critic, self.options = name, critic, options
        self.calls = Calls(options.max_calls)
        self.failures: dict[str, str] = {}
        """The texts that the latest `send` gave up on, each with its error."""
        self._alone = 0
        self._lasting: set[type] = set()
        """Errors that outlasted their retries. They get one, with no wait, until one succeeds."""

    def send(self, samples: Samples, purpose: str, keys: Keys) -> NDArray[np.float64]:
        """An answer for each text. One that has a key is kept under it as soon as it comes."""
        workers = self.options.concurrency or self.critic.concurrency
        size = max(min(self.critic.texts_at_once, -(-len(samples) // workers)), 1)
        self.failures, self._stop = {}, threading.Event()
        answers = np.full(len(samples), NO_ANSWER)
        singles = list(samples.each()) if self.critic.texts_at_once == 1 else None

        def work(rows: list[int]) -> None:
            batch = singles[rows[0]] if singles else samples.take(rows)
            for row, answer in zip(
                rows, self._answer(batch, purpose, [keys[r] for r in rows]), strict=True
            ):
                answers[row] = answer

        batches = (rows.tolist() for rows in samples.by_length(size))
        if workers == 1:
            with torch.no_grad():
                list(map(work, batches))
            return answers
        with ThreadPoolExecutor(
            workers, initializer=torch.set_grad_enabled, initargs=(False,)
        ) as pool:
            try:
                list(pool.map(work, batches))
            finally:
                self._stop.set()  # requests in flight may finish, and no other begins
        return answers

    @torch.no_grad()
    def advice(self, samples: Samples, tokens: Tokens) -> NDArray[Any]:
        """Advice is too large to keep, so a text counts each time that it is sent."""
        assert isinstance(self.critic, Advises)
        self.calls.spend("strategy", len(tokens))
        with explaining(f"The critic {self.name!r}"):
            found = self.critic.advice(samples, tokens).cpu()
        shape = (int(tokens.predicted.sum()), tokens.tokenizer.outputs)
        if found.shape != shape or not found.sum().isfinite():
            raise self._fault(f"must give {shape[0]} by {shape[1]} finite numbers as advice.")
        return found.numpy()

    def _answer(self, batch: Samples, purpose: str, keys: Keys) -> list[float]:
        if len(keys) == 1 or self._alone <= 0:
            outcomes = self._request(batch, purpose, keys)
            if outcomes is not None:
                return [
                    self._retry(batch.take([row]), each, keys[row])
                    if isinstance(each, Exception)
                    else each
                    for row, each in enumerate(outcomes)
                ]
            purpose = "retries"
        return [self._answer(batch.take([row]), purpose, [key])[0] for row, key in enumerate(keys)]

    def _retry(self, text: Samples, error: Exception, key: bytes | None) -> float:
        waits = [
            min(FIRST_WAIT * 2 ** min(n, 30), LONGEST_WAIT) for n in range(self.options.retries)
        ]
        self._alone = ALONE_AFTER_A_FAILURE if self._alone > 0 else 0
        for wait in [0.0][: len(waits)] if type(error) in self._lasting else waits:
            if isinstance(error, BUGS):
                break
            asked = error.seconds if isinstance(error, TryLater) else 0
            if not self.calls.left or self._stop.wait(max(wait, asked)):
                return self._give_up(text, error, fatal=False)
            (outcome,) = self._request(text, "retries", [key]) or [error]
            if not isinstance(outcome, Exception):
                self._lasting.clear()
                return outcome
            error = outcome
        self._lasting.add(type(error))
        return self._give_up(text, error, fatal=self.options.on_error == "stop")

    def _give_up(self, text: Samples, error: Exception, fatal: bool) -> float:
        told = explained(error, f"The critic {self.name!r}")
        if fatal or isinstance(error, UsageError):
            self._stop.set()
            raise told from (None if told is error else error)
        self.failures[text.texts[0]] = str(told)
        return NO_ANSWER

    def _request(self, batch: Samples, purpose: str, keys: Keys) -> list[float | Exception] | None:
        """One call. None if several texts failed together, and are worth sending one by one."""
        count = 0 if self._stop.is_set() else self.calls.spend(purpose, len(keys))
        unsent = [NO_ANSWER] * (len(keys) - count)
        if not count:
            return [*unsent]
        critic, batch = self.critic, batch.take(range(count)) if unsent else batch
        try:
            answer = critic.logits(batch) if critic.discriminates else critic.score(batch)
            if not isinstance(answer, list) and asyncio.iscoroutine(answer):
                answer = asyncio.run_coroutine_threadsafe(answer, _event_loop()).result()
            outcomes = self._checked(answer, batch, count)
        except Exception as error:
            if len(keys) == 1:
                return [error]
            if isinstance(error, UsageError if self.options.on_error != "stop" else BUGS):
                self._give_up(batch, error, fatal=True)
            self._alone = ALONE_AFTER_A_FAILURE
            return None
        self._alone -= count
        if keys[0] is not None:
            self.calls.keep(
                (key, each)
                for key, each in zip(keys, outcomes, strict=False)
                if key and isinstance(each, float)
            )
        return [*outcomes, *unsent]

    def _checked(self, answer: Any, batch: Samples, count: int) -> list[float | Exception]:
        items = answer.tolist() if hasattr(answer, "tolist") else answer
        if not isinstance(items, list | tuple):
            raise self._fault(
                f"returned a {type(answer).__name__}, not a list of a score per text."
            )
        if len(items) != count:
            raise self._fault(f"returned {len(items)} scores for {count} texts.")
        outcomes: list[float | Exception] = []
        for row, item in enumerate(items):
            if isinstance(item, (float, int, Real)) and math.isfinite(item):
                outcomes.append(float(item))
            elif item is None or isinstance(item, Exception):
                outcomes.append(math.nan if item is None else item)
            else:
                outcomes.append(
                    self._fault(
                        f"returned {item!r:.60} for {batch.texts[row]!r:.200}. A score is a finite "
                        "number, or None for a text that cannot be scored."
                    )
                )
        return outcomes

    def _fault(self, what: str) -> RunError:
        return RunError(f"The critic {self.name!r} ({type(self.critic).__name__}) {what}")
