"""The errors that sparring raises on purpose, and the wording they share."""

import errno
import re
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class SparringError(Exception):
    """An error whose message is the whole story: it is shown without a traceback."""

    exit_status = 1


class RunError(SparringError):
    """A run that was set up correctly and failed."""


class UsageError(SparringError):
    """A mistake in a recipe, a file or a command."""

    exit_status = 2


class TryLater(Exception):
    """A service is busy. A critic raises this to be retried no sooner than so many seconds."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Interrupted(KeyboardInterrupt):
    """A signal stopped the run, which can be resumed."""

    def __init__(self, signal_number: int) -> None:
        super().__init__()
        self.exit_status = 128 + signal_number


def explained(error: Exception, culprit: str) -> SparringError:
    """An unexpected exception as a message: who raised what, and where."""
    if isinstance(error, SparringError):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return RunError(f"There is no room to write on the disk ({error.strerror}). Free some.")
    if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS, errno.EPERM):
        return RunError(f"Cannot use {error.filename or 'a file'}: {error.strerror}.")
    if isinstance(error, MemoryError) or re.search(
        "can't allocate memory|out of memory|size calculation overflowed", str(error)
    ):
        return RunError(
            f"{culprit} needs more memory than there is. Make the model, the batch or the number "
            "of texts smaller."
        )
    frames = traceback.extract_tb(error.__traceback__)
    where = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return RunError(f"{culprit} raised {type(error).__name__}: {error}{where}.")


@contextmanager
def explaining(culprit: str) -> Iterator[None]:
    """Raise any exception as `explained` has it."""
    try:
        yield
    except SparringError:
        raise
    except Exception as error:
        raise explained(error, culprit) from error


def suggest(name: str, valid: Iterable[str]) -> str:
    """Name the valid choice nearest to `name`, then all of them."""
    choices = sorted(valid)
    if not choices:
        return "There are none to choose from."
    nearest = get_close_matches(name.lower(), choices, n=1, cutoff=0.5)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Choose from: {', '.join(choices)}."
