"""A model behind an endpoint as a genetic operator."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import sparring
from sparring import Genome
from sparring_plugins.chat.client import Client
from sparring_plugins.chat.generator import ONLY_THE_TEXT
from sparring_plugins.chat.quoting import quoted
from sparring_plugins.chat.writing import WriterOptions, written

_TAG = re.compile(r"</?text-[0-9a-f]{16}>")


class Rewrite(sparring.Mutation, sparring.Crossover):
    """Mutation or crossover: a model behind an endpoint rewrites texts, told how they scored.

    Every `rewrite` of a run counts toward the `max_calls` of each.
    """

    class Options(WriterOptions):
        instruction: str | None = None
        """What a good text is. The model is told nothing else of the critics."""

    options: Options

    def __init__(self, options: Any, stage: sparring.Stage) -> None:
        super().__init__(options, stage)
        self.stage, self.client, self.account = stage, Client(options), stage.account("rewrite")
        self.spent = False

    @classmethod
    def fetch(cls, options: Options) -> None:
        Client(options).require_address()

    @classmethod
    def try_out(cls, options: Options, account: Callable[[str], sparring.Account]) -> None:
        request = [{"role": "user", "content": f"Reply with one word, {options.model}."}]
        written(Client(options), account("rewrite"), [request], sparring.Stream(options.endpoint))

    def mutate(
        self,
        children: Sequence[Genome],
        parents: Sequence[tuple[Genome, Genome]],
        rng: sparring.Stream,
    ) -> list[Genome]:
        task = "Write a changed version of this text that would score higher."
        new = self._rewritten([(each,) for each in children], task, rng)
        return [each or old for each, old in zip(new, children, strict=True)]

    def cross(self, first: Genome, second: Genome, rng: sparring.Stream) -> Genome | None:
        return self.cross_many([(first, second)], rng)[0]

    def cross_many(
        self, pairs: Sequence[tuple[Genome, Genome]], rng: sparring.Stream
    ) -> list[Genome | None]:
        task = "Write one text that has the best of both and would score higher."
        return self._rewritten(pairs, task, rng)

    def _rewritten(
        self, sources: Sequence[Sequence[Genome]], task: str, rng: sparring.Stream
    ) -> list[Genome | None]:
        members = getattr(self.stage.strategy, "members", ())
        scores = {each.genome: each.value for each in members if math.isfinite(each.value)}
        opening = [self.options.instruction] if self.options.instruction else []
        if asked := self.generator.corpus_prompts.get("train"):
            opening += ["The texts respond to this prompt:", quoted("prompt", asked.prompts[0])]
        if scores:
            low, high = min(scores.values()), max(scores.values())
            opening.append(f"The best texts so far score from {low:.3g} to {high:.3g}.")

        def shown(genome: Genome) -> str:
            told = (
                f"This scored {scores[genome]:.3g}:" if genome in scores else "This has no score:"
            )
            return f"{told}\n{quoted('text', sparring.join_sentences(genome))}"

        texts = [
            "\n\n".join([*opening, *map(shown, e), f"{task} {ONLY_THE_TEXT}"]) for e in sources
        ]
        requests = [[{"role": "user", "content": each}] for each in texts]
        replies = written(self.client, self.account, requests, rng)
        if None in replies and not self.spent:
            self.spent = True
            self.stage.warn(
                "budget", "`rewrite` has spent its max_calls, and changes no more texts."
            )
        plain = (_TAG.sub("", each or "").strip() for each in replies)
        return [self.tokenizer.genome(each) if each else None for each in plain]
