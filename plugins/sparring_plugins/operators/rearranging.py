"""Mutations that insert, delete or swap a token or a sentence."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Literal

import sparring
from sparring import Genome
from sparring_plugins.operators.editing import tokens_of, with_tokens
from sparring_plugins.operators.mutation import Parents


class Rearrangement(sparring.Mutation):
    class Options(sparring.Options):
        unit: Literal["token", "sentence"] | None = None
        """What is moved. By default sentences, and tokens in a text of one sentence."""

    @abstractmethod
    def rearrange(self, units: list[str], spares: Iterator[str], rng: sparring.Stream) -> None:
        """Change a list of tokens or sentences in place. `spares` has new ones of that unit."""

    def mutate(
        self, children: Sequence[Genome], parents: Parents, rng: sparring.Stream
    ) -> list[Genome]:
        sentences, tokens = self._new_sentences(len(children), rng), self._real_tokens(rng)
        mutated = []
        for child in children:
            if (self.options.unit or ("sentence" if len(child) > 1 else "token")) == "sentence":
                self.rearrange(units := list(child), sentences, rng)
                mutated.append(tuple(units))
            else:
                index = rng.python.randrange(len(child))
                self.rearrange(units := tokens_of(child, index, self.tokenizer), tokens, rng)
                mutated.append(with_tokens(child, index, units, self.tokenizer))
        return mutated

    def _new_sentences(self, count: int, rng: sparring.Stream) -> Iterator[str]:
        for text in self.generator.sample(count, rng.fork("sentences")).texts:
            yield self.tokenizer.genome(text)[0]

    def _real_tokens(self, rng: sparring.Stream) -> Iterator[str]:
        while True:
            text = rng.python.choice(self.data.corpus.train).text
            yield rng.python.choice(self.tokenizer.split(text) or [""])


class Insert(Rearrangement):
    """Mutation: a sentence from the generator, or a token from the corpus, goes in at random."""

    def rearrange(self, units: list[str], spares: Iterator[str], rng: sparring.Stream) -> None:
        if spare := next(spares):
            units.insert(rng.python.randint(0, len(units)), spare)


class Delete(Rearrangement):
    """Mutation: a sentence or token is removed, unless it is the only one."""

    def rearrange(self, units: list[str], spares: Iterator[str], rng: sparring.Stream) -> None:
        if len(units) > 1:
            del units[rng.python.randrange(len(units))]


class Swap(Rearrangement):
    """Mutation: two sentences or tokens change places."""

    def rearrange(self, units: list[str], spares: Iterator[str], rng: sparring.Stream) -> None:
        if len(units) > 1:
            first, second = rng.python.sample(range(len(units)), 2)
            units[first], units[second] = units[second], units[first]
