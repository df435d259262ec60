"""Mutations that bring in new text."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

import sparring
from sparring import Genome
from sparring_plugins.operators.editing import tokens_of, with_sentence, with_tokens

Parents = Sequence[tuple[Genome, Genome]]
LONGEST_SPAN = 4


class Resample(sparring.Mutation):
    """Mutation: the generator rewrites a sentence, or a part of one."""

    class Options(sparring.Options):
        part: Literal["sentence", "ending", "span"] | None = None
        """All of it, all from a random point on, or up to four tokens inside it. By default the
        ending of a lone sentence, and otherwise a whole one."""

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        if options.part in ("ending", "span"):
            mix.require("generators", sparring.Continues)

    def mutate(
        self, children: Sequence[Genome], parents: Parents, rng: sparring.Stream
    ) -> list[Genome]:
        tokenizer, chance, part = self.tokenizer, rng.python, self.options.part
        places = [chance.randrange(len(child)) for child in children]
        asked = self.generator.corpus_prompts.get("train")
        if part == "sentence" or not isinstance(self.generator, sparring.Continues):
            texts = self.generator.sample(len(children), rng).texts
        else:
            sentences = [c[p].strip() for c, p in zip(children, places, strict=True)]
            old = sparring.Samples(
                sentences, **asked.take([0] * len(places)).details() if asked else {}
            )
            keep = [
                chance.randrange(max(length, 1)) if part or len(child) == 1 else 0
                for length, child in zip(
                    old.tokens(tokenizer).lengths.tolist(), children, strict=True
                )
            ]
            written = self.generator.complete(old, range(len(old)), keep, rng).tokens(tokenizer)
            texts = []
            for text, kept, ids in zip(old.texts, keep, written.rows(), strict=True):
                # The kept tokens come from the text, since its ids have lost any unknown words.
                before = tokenizer.split(text) if kept or part == "span" else []
                new = tokenizer.spell(ids[kept:])
                if part == "span":
                    size = chance.randint(1, LONGEST_SPAN)
                    new = new[:size] + before[kept + size :]
                texts.append(tokenizer.join(before[:kept] + new))
        return [
            with_sentence(
                child, place, text if len(child) == 1 else tokenizer.genome(text)[0], tokenizer
            )
            for child, place, text in zip(children, places, texts, strict=True)
        ]


class Borrow(sparring.Mutation):
    """Mutation: a sentence of a real training text takes the place of one.

    A text of one sentence would become a copy, so it borrows up to four tokens instead.
    """

    def mutate(
        self, children: Sequence[Genome], parents: Parents, rng: sparring.Stream
    ) -> list[Genome]:
        real, chance, mutated = self.data.corpus.train, rng.python, []
        for child in children:
            index = chance.randrange(len(child))
            sentence = chance.choice(self.tokenizer.genome(chance.choice(real).text))
            if len(child) == 1:
                ours, theirs = (tokens_of(each, 0, self.tokenizer) for each in (child, (sentence,)))
                size = chance.randint(1, LONGEST_SPAN)
                place, start = (chance.randrange(max(len(each), 1)) for each in (ours, theirs))
                ours[place : place + size] = theirs[start : start + size]
                sentence = self.tokenizer.join(ours)
            mutated.append(with_sentence(child, index, sentence, self.tokenizer))
        return mutated


class PartnerWord(sparring.Mutation):
    """Mutation, from Kavi's paper: a word gives way to the one in its place in the other parent."""

    class Options(sparring.Options):
        rate: Annotated[float, Field(ge=0, le=1)] = 0.1
        """The chance that each sentence has one word changed."""

    def mutate(
        self, children: Sequence[Genome], parents: Parents, rng: sparring.Stream
    ) -> list[Genome]:
        mutated = []
        for child, (first, second) in zip(children, parents, strict=True):
            for index in reversed(range(min(len(child), len(first), len(second)))):
                if rng.python.random() < self.options.rate:
                    partner = first if child[index] == second[index] else second
                    ours, theirs = (tokens_of(g, index, self.tokenizer) for g in (child, partner))
                    if ours and theirs:
                        place = rng.python.randrange(min(len(ours), len(theirs)))
                        ours[place] = theirs[place]
                        child = with_tokens(child, index, ours, self.tokenizer)
            mutated.append(child)
        return mutated
