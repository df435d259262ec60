"""Rules that a text must keep."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Self

import regex
from pydantic import AfterValidator, NonNegativeInt, model_validator

import sparring
from sparring.kit import terms

CLOSERS = {")": "(", "]": "[", "}": "{", "」": "「", "）": "（"}
QUOTES = ('"', "“”„", "«»")
_LETTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"
SECONDS_FOR_A_PATTERN = 2


def _compiles(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"should be a regular expression ({error})") from None
    return pattern


def _has_words(phrase: str) -> str:
    if not terms(phrase):
        raise ValueError("should have a word. For marks, use `matches` or `never_matches`")
    return phrase


Patterns = list[Annotated[str, AfterValidator(_compiles)]]
Phrases = list[Annotated[str, AfterValidator(_has_words)]]


class Rules(sparring.Critic):
    """Required and forbidden words, patterns and lengths. A text that breaks one never wins.

    The score is 1 if every rule is kept, and otherwise lower the further the text is from that,
    which leads a search to valid texts. With `at_least: null` it is a goal and not a limit.
    """

    class Options(sparring.Options):
        contains: Phrases = []
        """Whole words or phrases that it must all have, in any letter case."""
        avoids: Phrases = []
        """Whole words or phrases that it must not have."""
        matches: Patterns = []
        """Regular expressions that must each be found in it."""
        never_matches: Patterns = []
        """Regular expressions that must not be."""
        min_words: NonNegativeInt | None = None
        """The fewest words. Punctuation is not a word."""
        max_words: NonNegativeInt | None = None
        """The most words."""
        min_characters: NonNegativeInt | None = None
        """The fewest characters."""
        max_characters: NonNegativeInt | None = None
        """The most characters."""
        balanced: bool = False
        """Whether each bracket and double quote must be closed."""

        @model_validator(mode="after")
        def _can_be_kept(self) -> Self:
            if all(value in ([], None) or value is False for _, value in self):
                raise ValueError("needs a rule, such as `max_words: 8`")
            for unit in ("words", "characters"):
                least, most = getattr(self, f"min_{unit}"), getattr(self, f"max_{unit}")
                if None not in (least, most) and least > most:
                    raise ValueError(f"min_{unit} is above max_{unit}")
            if both := [e for e in self.avoids if any(_count(e, c) for c in self.contains)]:
                raise ValueError(f"both needs and avoids {both[0]!r}")
            return self

    options: Options
    usual_limits = {"at_least": 1}
    texts_at_once = 4096

    def setup(self) -> None:
        self.wanted_words = self.options.contains

    def score(self, samples: sparring.Samples) -> list[float]:
        found = (list(self._distances(text)) for text in samples.texts)
        return [sum(1 / (1 + far) for _, far in each) / len(each) for each in found]

    def remarks(self, samples: sparring.Samples) -> list[str | None]:
        broken = ([rule for rule, far in self._distances(text) if far] for text in samples.texts)
        return [f"it breaks {', '.join(each)}" if each else None for each in broken]

    def _distances(self, text: str) -> Iterator[tuple[str, float]]:
        """Each rule, and how far the text is from keeping it."""
        options, words = self.options, terms(text)
        for phrase in options.contains:
            missing = sum(each not in words for each in terms(phrase)) / len(terms(phrase))
            yield f"contains {phrase!r}", 0 if _count(phrase, text) else 1 + 2 * missing
        for phrase in options.avoids:
            yield f"avoids {phrase!r}", _count(phrase, text)
        for pattern in options.matches:
            yield f"matches {pattern!r}", 0 if _found(pattern, text) else 3
        for pattern in options.never_matches:
            yield f"never_matches {pattern!r}", _found(pattern, text)
        for unit, size, step in (("words", len(words), 4), ("characters", len(text), 20)):
            if (least := getattr(options, f"min_{unit}")) is not None:
                yield f"min_{unit}", max(least - size, 0) / step
            if (most := getattr(options, f"max_{unit}")) is not None:
                yield f"max_{unit}", max(size - most, 0) / step
        if options.balanced:
            yield "balanced", _unbalanced(text)


def _count(phrase: str, text: str) -> int:
    return len(_whole(phrase).findall(_plain(text)))


@lru_cache(maxsize=1024)
def _whole(phrase: str) -> "regex.Pattern[str]":
    """It is not found inside a longer word. A hyphen or an apostrophe ends one."""
    body = r"\s+".join(map(regex.escape, _plain(phrase).split()))
    edge = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
    return regex.compile(f"(?V1){edge}{body}{edge}")


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def _found(pattern: str, text: str) -> int:
    try:
        return len(regex.findall(pattern, text, timeout=SECONDS_FOR_A_PATTERN))
    except TimeoutError:
        raise sparring.UsageError(f"The pattern {pattern!r} takes too long. Simplify it.") from None


def _unbalanced(text: str) -> int:
    """How many marks are never closed, or close nothing."""
    pending: list[str] = []
    for mark in text:
        if mark in CLOSERS and pending[-1:] == [CLOSERS[mark]]:
            pending.pop()
        elif mark in CLOSERS or mark in CLOSERS.values():
            pending.append(mark)
    # Which quote opens and which closes differs between languages.
    return len(pending) + sum(sum(map(text.count, each)) % 2 for each in QUOTES)
