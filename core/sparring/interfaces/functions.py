"""Calls a user's reward function in the way that its parameters' names ask for."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any

from sparring.errors import UsageError, suggest

if TYPE_CHECKING:
    from sparring.data.samples import Samples

Call = tuple[list[Any], dict[str, Any]]
"""Arguments by position and by name."""


def critic_members(function: Callable[..., Any], concurrency: int | None) -> dict[str, Any]:
    """The attributes and `score` method of a critic that asks `function`."""
    wants = _Signature(function)
    batched = bool({"completions", "completion_ids", "prompts"} & {*wants.names})
    calls = _as_trl if batched else _as_verl if "solution_str" in wants.names else _one_text

    def scores(answers: list[Any]) -> Any:
        if batched:
            return answers[0]
        return [e.get("score", e) if isinstance(e, Mapping) else e for e in answers]

    def fit(self: Any, data: Any, rng: Any) -> None:
        rows = chain(data.corpus.train, data.corpus.valid, data.corpus.test)
        self.columns = sorted({name for each in rows for name in each.columns or ()} - {"prompt"})

    def arguments(self: Any, samples: Samples) -> Iterator[Call]:
        if self.columns:  # a column that only some rows have is None in the others
            samples = copy.copy(samples)
            samples.columns = [dict.fromkeys(self.columns) | {**each} for each in samples.columns]
        return calls(wants, samples, self.tokenizer)

    def score(self: Any, samples: Samples) -> Any:
        return scores([function(*a, **k) for a, k in arguments(self, samples)])

    async def awaited(self: Any, samples: Samples) -> Any:
        return scores([await function(*a, **k) for a, k in arguments(self, samples)])

    waits = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
    return {
        "__doc__": function.__doc__,
        "score": awaited if waits else score,
        "texts_at_once": 256 if batched else 1,
        "concurrency": concurrency or (8 if waits and not batched else 1),
        "reads_ids": batched,
        "tried_first": True,
        "fit": fit,
        "columns": [],
        "saved": ("columns",),
    }


class _Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = getattr(function, "__name__", "it")
        try:
            every = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):  # some built-ins tell none
            every = []
        named = [each for each in every if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
        self.names = [each.name for each in named]
        self.required = [each.name for each in named if each.default is each.empty]
        self.by_place = [each.name for each in named if each.kind is each.POSITIONAL_ONLY]
        self.first = [each.name for each in named[:1] if each.kind is not each.KEYWORD_ONLY]
        self.takes_any = any(each.kind is each.VAR_KEYWORD for each in every)

    def call(self, offered: Mapping[str, Any], rest: Mapping[str, Any]) -> Call:
        """It gets what it names of both, and all of `offered` if it has `**keywords`."""
        known = {**rest, **offered}
        known = {"_".join(name.casefold().split()): each for name, each in known.items()} | known
        if missing := [name for name in self.required if name not in known]:
            raise UsageError(
                f"The function {self.function} takes {missing[0]!r}, and there is no such column. "
                f"A row's columns are kept only with `data.prompt`. {suggest(missing[0], known)}"
            )
        given = {name: known[name] for name in self.names if name in known}
        by_place = [given.pop(name) for name in self.by_place if name in given]
        extra = {k: v for k, v in offered.items() if self.takes_any and k not in self.by_place}
        return by_place, extra | given


def _one_text(wants: _Signature, samples: Samples, tokenizer: Any) -> Iterator[Call]:
    """The text goes to `text`, or else to the first parameter that is not `prompt`."""
    others = (name for name in wants.names if name != "prompt")
    name = "text" if "text" in wants.names else next(others, None)
    for text, prompt, columns in zip(samples.texts, samples.prompts, samples.columns, strict=True):
        if name is None or (wants.names == [name] == wants.first and not columns and not prompt):
            yield [text], {}
            continue
        offered = {**columns, name: text} | ({} if prompt is None else {"prompt": prompt})
        by_place, by_name = wants.call(
            offered, {"prompt": None} if "prompt" in wants.required else {}
        )
        # A decorator may take arguments only by their place.
        yield by_place or [by_name.pop(each) for each in wants.first if each in by_name], by_name


def _as_verl(wants: _Signature, samples: Samples, tokenizer: Any) -> Iterator[Call]:
    for text, prompt, columns in zip(samples.texts, samples.prompts, samples.columns, strict=True):
        nested = columns.get("reward_model")
        holder = nested if isinstance(nested, Mapping) else columns
        truths = [holder[key] for key in ("ground_truth", "answer", "solution") if key in holder]
        offered = {
            "solution_str": text,
            "data_source": columns.get("data_source", ""),
            "extra_info": columns.get("extra_info") or {**columns, "prompt": prompt},
        }
        yield wants.call(offered | ({"ground_truth": truths[0]} if truths else {}), columns)


def _as_trl(wants: _Signature, samples: Samples, tokenizer: Any) -> Iterator[Call]:
    """With a conversation for its prompt, a completion is a list of one message."""
    chats = [each.get("prompt") for each in samples.columns]
    tokens = samples.tokens(tokenizer)
    names = dict.fromkeys(name for each in samples.columns for name in each if name != "prompt")
    offered: dict[str, Any] = {name: [e.get(name) for e in samples.columns] for name in names}
    offered |= {
        "prompts": [c or prompt or "" for c, prompt in zip(chats, samples.prompts, strict=True)],
        "completions": [
            [{"role": "assistant", "content": text}] if chat else text
            for chat, text in zip(chats, samples.texts, strict=True)
        ],
        "completion_ids": [
            row[:n] for row, n in zip(tokens.ids.tolist(), tokens.steps.tolist(), strict=True)
        ],
        "trainer_state": None,
    }
    yield wants.call(offered, {})
