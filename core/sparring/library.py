"""Reads a recipe's corpora, and gives each model its own as its tokenizer sees it."""

from __future__ import annotations

import json
import statistics
from dataclasses import replace
from itertools import islice
from typing import Any

import torch

from sparring.corpus import SPLITS, Corpus
from sparring.dataset import Dataset
from sparring.errors import UsageError, suggest
from sparring.essays import EssayDataset, EssayTokenizer, sentences_of
from sparring.options import Choice, as_data
from sparring.recipes.recipe import Cast, Recipe
from sparring.recipes.schema import GeneratorPlacement
from sparring.streams import Stream, seeded_globals

TEXTS_FOR_A_MEDIAN = 5000


class Library:
    """The data of one run. Models with the same data and tokenizer share one `Dataset`."""

    def __init__(self, recipe: Recipe) -> None:
        self._corpora: dict[str, tuple[Any, Corpus]] = {}
        self._datasets: dict[str, Dataset] = {}
        cast, placement = recipe.generator, recipe.generator.choice.placement
        assert isinstance(placement, GeneratorPlacement)
        self._whole = self._corpus(cast.data)[1]
        self.group = _chosen_group(self._whole, placement.group, cast.choice)
        """The group that the generator writes for, if there is one."""
        self.generator = data = self._dataset(cast.data, cast.tokenizer, self.group)
        self.sentences = _sentence_count(data, placement.sentences, cast.choice)
        if self.sentences:
            tokenizer = EssayTokenizer(data.tokenizer, self.sentences)
            self.generator = EssayDataset(data.source, data.corpus, tokenizer)
        self.tokenizers = {name: self._widened(each) for name, each in recipe.critics.items()}
        self.critics = {
            name: self._dataset(each.data, self.tokenizers[name], None)
            for name, each in recipe.critics.items()
        }
        needs_seeds = cast.choice.component.needs_seeds
        self._seeded = self.generator.corpus.seeds_and_rest[1] if needs_seeds else None
        self.views = {name: self._view(each) for name, each in self.critics.items()}
        """Each critic's corpus through the generator's tokenizer: a discriminator's real texts."""

    def checksums(self) -> dict[str, str]:
        """A digest of each model's corpus, to notice one that changes between runs."""
        critics = {f"critic-{name}": data.corpus.checksum for name, data in self.critics.items()}
        return {"generator": self._whole.checksum} | critics

    def describe(self) -> dict[str, Any]:
        """How many texts were read, and how many were dropped or cut, for the run's summary."""
        data, lessons, whole = self.generator, self.generator.lessons, self._whole
        sizes = {split: len(lessons.encoded(split)) for split in SPLITS}
        reason = (
            f"{'sentence ' * bool(self.sentences)}longer than {lessons.tokenizer.max_length} tokens"
        )
        too_long = {reason: count} if (count := sum(lessons.too_long.values())) else {}
        fate = lessons.tokenizer.too_long
        valid = lessons.encoded("valid").tokens(lessons.tokenizer)
        unknown = int((valid.ids >= lessons.tokenizer.outputs).sum())
        return {
            "texts": sum(len(whole[split]) for split in SPLITS) + sum(whole.dropped.values()),
            "checksum": whole.checksum,
            "groups": len(whole.groups),
            "group": self.group,
            "sentences": self.sentences,
            "splits": {s: len(data.corpus[s]) for s in SPLITS} if self.sentences else sizes,
            "dropped": dict(whole.dropped) | (too_long if fate == "drop" else {}),
            "cut": too_long if fate == "cut" else {},
            "divided": too_long if fate == "divide" else {},
            "notes": data.source.notes,
            "vocabulary": lessons.tokenizer.outputs,
            "unknown_share": unknown / max(int(valid.lengths.sum()), 1),
        }

    def _corpus(self, data: Choice) -> tuple[Any, Corpus]:
        if (key := _identity(data)) not in self._corpora:
            with seeded_globals(Stream("data"), torch.device("cpu")):
                source = data.build()
                self._corpora[key] = (source, source.load())
        return self._corpora[key]

    def _dataset(self, data: Choice, tokenizer: Choice, group: str | None) -> Dataset:
        source, corpus = self._corpus(data)
        group = group if len(corpus.groups) > 1 else None
        if (key := _identity(data, tokenizer, group)) not in self._datasets:
            if group is not None:
                corpus = corpus.rewritten(lambda each: [each] * (each.group == group))
                if not corpus.valid:
                    raise UsageError(
                        f"The group {group!r} is too small: it has no validation text."
                    )
            built = tokenizer.build()
            with seeded_globals(Stream("data"), torch.device("cpu")):
                built.fit(example.text for example in corpus.train)
            self._datasets[key] = Dataset(source, corpus, built)
        return self._datasets[key]

    def _widened(self, critic: Cast) -> Choice:
        """A limit that was set for one sentence must not hide the rest of a text from a critic."""
        choice, own = critic.tokenizer, getattr(critic.choice.placement, "tokenizer", None)
        if not self.sentences or own or not (limit := getattr(choice.options, "max_length", None)):
            return choice
        wider = choice.options.model_copy(update={"max_length": limit * self.sentences})
        return replace(choice, options=wider)

    def _view(self, own: Dataset) -> Dataset:
        data = self.generator
        if own.corpus is not self._whole:
            return type(data)(own.source, own.corpus, data.tokenizer)
        return type(data)(data.source, self._seeded, data.tokenizer) if self._seeded else data


def _identity(*parts: Any) -> str:
    return json.dumps(as_data(parts), sort_keys=True)


def _chosen_group(corpus: Corpus, wanted: str | None, generator: Choice) -> str | None:
    groups = list(corpus.groups)
    if wanted in groups:
        return wanted
    if wanted == "first" or (wanted is None and len(groups) == 1):
        return next(iter(groups), None)
    if wanted is not None:
        raise UsageError(
            f"{generator.where}: there is no group {wanted!r}. {suggest(wanted, groups)}"
        )
    return None


def _sentence_count(data: Dataset, wanted: int | str | None, generator: Choice) -> int | None:
    if wanted is not None and data.tokenizer.end is None:
        raise UsageError(f"{generator.where}: these texts have one length and no `sentences`.")
    if isinstance(wanted, str):
        leading = islice(data.corpus.train, TEXTS_FOR_A_MEDIAN)
        return statistics.median_high(len(sentences_of(each.text)) for each in leading)
    return wanted
