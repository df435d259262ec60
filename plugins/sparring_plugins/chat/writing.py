"""Has a model write many texts at once, within a cap, and pays for none of them twice."""

import hashlib
import json
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from pydantic import NonNegativeInt, PositiveInt

import sparring
from sparring_plugins.chat.client import ChatOptions, Client, Messages

FIRST_WAIT = 0.1


class WriterOptions(ChatOptions):
    max_calls: PositiveInt = 1000
    """The most requests that it sends in the whole run, retries included."""
    concurrency: PositiveInt = 16
    """How many requests may be under way at once."""
    retries: NonNegativeInt = 6
    """How often a request is tried again after an error, with waits that double from 0.1 s."""


def written(
    client: Client,
    account: sparring.Account,
    requests: Sequence[Messages],
    rng: sparring.Stream,
    temperature: float = 1.0,
) -> list[str | None]:
    """A reply to each, or None once the cap is reached. The same `rng` gets the same again."""
    options, stop = client.options, threading.Event()
    assert isinstance(options, WriterOptions)

    def one(row: int) -> str | None:
        asked = json.dumps([rng.key, row, requests[row], temperature])
        key, tries = hashlib.sha256(asked.encode()).hexdigest()[:32], 0
        while key not in account.answers:
            if stop.is_set() or not account.add("calls", cap=options.max_calls):
                return None
            try:
                account.keep(key, client.ask(requests[row], account, temperature=temperature).text)
            except (ConnectionError, sparring.TryLater) as error:
                if tries == options.retries:
                    stop.set()
                    raise sparring.RunError(f"{error}, on each of {tries + 1} tries.") from None
                stop.wait(min(FIRST_WAIT * 2**tries, 60))
                tries += 1
            except Exception:
                stop.set()
                raise
        return account.answers[key]

    with ThreadPoolExecutor(options.concurrency) as pool:
        try:
            return list(pool.map(one, range(len(requests))))
        finally:
            stop.set()  # requests in flight may finish, and no other begins
