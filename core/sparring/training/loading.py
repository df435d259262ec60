"""Reads a recipe's corpora, and gives each model its own as its tokenizer sees it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from sparring.data.corpus import SPLITS, Corpus
from sparring.data.dataset import Dataset
from sparring.data.samples import Samples
from sparring.data.tokens import Tokens
from sparring.errors import UsageError, suggest
from sparring.interfaces.critic import Discriminator
from sparring.interfaces.options import Choice, as_data
from sparring.interfaces.streams import Stream, seeded_globals
from sparring.recipes.recipe import ModelSpec, Recipe, StagePlan
from sparring.runs.checkpoints import Checkpoint
from sparring.runs.inheritance import stage_ends
from sparring.scoring.budget import Allowance, Use, allowance
from sparring.scoring.judge import steers


class Corpora:
    """A recipe's corpora, each read once."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self._read: dict[str, tuple[Any, Corpus]] = {}

    def __getitem__(self, data: Choice) -> tuple[Any, Corpus]:
        if (key := _identity(data)) not in self._read:
            with seeded_globals(Stream("data"), torch.device("cpu")):
                source = data.build()
                self._read[key] = (source, source.load())
        return self._read[key]

    def checksums(self) -> dict[str, str]:
        """A digest of each model's corpus, to notice one that changes between runs."""
        return {role: self[spec.data][1].checksum for role, spec in self.recipe.models.items()}


class Loader:
    """The data of one run. Models with the same data and tokenizer share one `Dataset`."""

    def __init__(self, corpora: Corpora, saved: Mapping[str, Checkpoint] | None = None) -> None:
        """A model that is `saved` keeps its tokenizer, which fitting again might not repeat."""
        self.corpora, self._saved, recipe = corpora, dict(saved or {}), corpora.recipe
        self.earlier: Checkpoint | None = None
        """The other run's checkpoint that the generator starts from, if it does."""
        if recipe.generator.keys.continues and "generator" not in self._saved:
            _, stage, ends = stage_ends(recipe.generator.keys.continues)
            self.earlier = self._saved["generator"] = ends[stage]
        self._datasets: dict[str, Dataset] = {}
        spec = recipe.generator
        self._whole = corpora[spec.data][1]
        if self._whole.has_prompts and not spec.choice.component.reads_prompts:
            raise UsageError(
                f"{spec.choice.where}: {spec.choice.name} cannot respond to prompts, and this data "
                "has them. Choose another generator, such as lstm or hf_lm."
            )
        self.group = _chosen_group(self._whole, spec.keys.group, spec.choice)
        """The group that the generator writes for, if there is one."""
        self.plain = self.generator = self._dataset(
            "generator", spec.data, spec.tokenizer, self.group
        )
        """The generator's texts, without its wrappers and with them."""
        self.wrappers: list[tuple[Choice, Dataset]] = []
        for choice in spec.choice.wrappers:
            options = choice.component.settle(choice.options, self.generator)
            self.generator = choice.component.dataset(options, self.generator)
            self.wrappers.append((replace(choice, options=options), self.generator))
        self.tokenizers = {name: self._widened(each) for name, each in recipe.critics.items()}
        self.critics = {
            name: self._dataset(f"critic-{name}", each.data, self.tokenizers[name], None)
            for name, each in recipe.critics.items()
        }
        self._check_budgets()

    def allowances(self, spent: Sequence[int]) -> dict[str, Allowance]:
        """What the next stage may send each capped critic, given each earlier one's calls."""
        recipe = self.corpora.recipe
        return {
            name: allowance(cap, [_use(name, spec, plan) for plan in recipe.stages], spent)
            for name, spec in recipe.critics.items()
            if (cap := spec.keys.max_calls)
        }

    def _check_budgets(self) -> None:
        for place, plan in enumerate(self.corpora.recipe.stages):
            kind, keys = plan.strategy.component, plan.settings
            capped = {n: each for n, each in self.allowances([0] * place).items() if each.steers}
            if keys.steps == 0 or not (capped or keys.critic_calls):
                continue
            needed = kind.calls_for_a_step(plan.strategy.options, keys.batch_size, self.generator)
            if (keys.critic_calls or needed) < needed:
                raise plan.too_few_calls(f"at least {needed:,}")
            for name, each in capped.items():
                if each.strategy < needed:
                    raise UsageError(
                        f"{plan.strategy.where}: one step takes at least {needed:,} critic calls, "
                        f"and critics.{name}.max_calls leaves this stage {each.strategy:,}. Raise "
                        "it, or make a step smaller."
                    )

    def as_generator_reads(self, critic: str) -> Dataset:
        """A critic's corpus through the generator's own tokenizer."""
        own = self.critics[critic]
        same = own.corpus is self._whole
        return self.plain if same else Dataset(own.source, own.corpus, self.plain.tokenizer)

    def describe(self) -> dict[str, Any]:
        """How many texts were read, and how many were dropped or cut, for the run's summary."""
        data, base, whole = self.generator, self.generator.base, self._whole
        tokenizer, sizes = base.tokenizer, {split: len(base.encoded(split)) for split in SPLITS}
        reason = (
            f"{'' if base is data else 'part of a text '}longer than {tokenizer.max_length} tokens"
        )
        too_long = {reason: count} if (count := sum(base.too_long.values())) else {}
        limit, cut = tokenizer.prompt_length, {}
        if limit and (count := sum(n > limit for n in _prompt_lengths(base.corpus, tokenizer))):
            cut = {f"a prompt longer than {limit} tokens, of which the end is read": count}
        valid = base.encoded("valid").tokens(tokenizer)
        return {
            "texts": sum(len(whole[split]) for split in SPLITS) + sum(whole.dropped.values()),
            "checksum": whole.checksum,
            "groups": len(whole.groups),
            "group": self.group,
            **{choice.name: as_data(choice.options) for choice, _ in self.wrappers},
            "splits": sizes if base is data else {s: len(data.corpus[s]) for s in SPLITS},
            "dropped": dict(whole.dropped) | (too_long if tokenizer.too_long == "drop" else {}),
            "cut": (too_long if tokenizer.too_long in ("cut", "truncate") else {}) | cut,
            "divided": too_long if tokenizer.too_long == "divide" else {},
            "notes": [*data.source.notes, *tokenizer.describe(), *self._of_new_words(valid)],
            "vocabulary": tokenizer.outputs,
            "unknown_share": int((valid.ids >= tokenizer.outputs).sum())
            / max(int(valid.lengths.sum()), 1),
        }

    def _of_new_words(self, valid: Tokens) -> list[str]:
        if not (self.earlier and bool((valid.ids >= valid.tokenizer.outputs).any())):
            return []
        return ["The generator keeps its earlier vocabulary: it never writes a word that is new."]

    def _dataset(self, role: str, data: Choice, tokenizer: Choice, group: str | None) -> Dataset:
        source, corpus = self.corpora[data]
        group = group if len(corpus.groups) > 1 else None
        continued = role == "generator" and self.corpora.recipe.generator.keys.continues
        if (key := _identity(data, tokenizer, group, continued or None)) not in self._datasets:
            if group is not None:
                corpus = corpus.rewritten(lambda each: [each] if each.group == group else [])
                if not corpus.valid:
                    raise UsageError(
                        f"The group {group!r} is too small: it has no validation text."
                    )
            built = tokenizer.build()
            built.language = source.language
            if role in self._saved:
                kept = self._saved[role].read(role)["tokenizer"]
                built.load_state_dict(kept["state"])
                built.prompt_length = kept.get("prompt_length", 0)
            else:
                with seeded_globals(Stream("data"), torch.device("cpu")):
                    built.fit(_for_a_vocabulary(corpus))
            if not (corpus.has_prompts and self._whole.has_prompts):
                built.prompt_length = 0
            elif not built.prompt_length:
                longest = max(_prompt_lengths(corpus, built), default=1)
                built.prompt_length = max(min(longest, built.longest_prompt), 1)
            self._datasets[key] = Dataset(source, corpus, built)
        return self._datasets[key]

    def _widened(self, critic: ModelSpec) -> Choice:
        """Where a wrapper writes longer texts, a limit set for the parts must not hide the rest."""
        choice = critic.tokenizer
        times = (self.generator.tokenizer.max_length + 1) // (self.plain.tokenizer.max_length + 1)
        if (
            times < 2
            or critic.keys.tokenizer
            or not (limit := getattr(choice.options, "max_length", None))
        ):
            return choice
        return replace(
            choice, options=choice.options.model_copy(update={"max_length": limit * times})
        )


def _for_a_vocabulary(corpus: Corpus) -> Iterator[str]:
    """The texts, and each line of the prompts once. A class's name counts every time."""
    seen: set[int] = set()
    for each in corpus.train:
        yield each.text
        for line in (each.prompt or "").splitlines():
            if hash(line) not in seen or len(line.split()) <= 3:
                seen.add(hash(line))
                yield line


def _prompt_lengths(corpus: Corpus, tokenizer: Any) -> list[int]:
    prompts = Samples.of(each for split in SPLITS for each in corpus[split])
    return list(map(len, tokenizer.encode_prompts(prompts)))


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


def _use(critic: str, spec: ModelSpec, plan: StagePlan) -> Use:
    kind, fitness = plan.strategy.component, plan.fitness
    asked = kind.uses_critics and steers(critic, spec.keys, fitness.component, fitness.options)
    learns = issubclass(spec.choice.component, Discriminator)
    return Use(asked, learns or not (asked and kind.searches), plan.settings.critic_calls)
