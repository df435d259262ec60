"""Mutations that bring in new text."""

from collections.abc import Sequence
from itertools import islice
from random import Random
from typing import Annotated, Any, Literal

from pydantic import Field

import sparring
from sparring import Genome
from sparring.kit import terms
from sparring_plugins.operators.editing import tokens_of, with_sentence, with_tokens

Parents = Sequence[tuple[Genome, Genome]]
LONGEST_SPAN = 4
TEXTS_READ, MOST_USES = 50_000, 500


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
        if part == "sentence" or not isinstance(self.generator, sparring.Continues):
            texts = self.generator.sample(len(children), rng).texts
        else:
            sentences = [c[p].strip() for c, p in zip(children, places, strict=True)]
            old = _for_the_prompt(sentences, self.generator)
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


class Mention(sparring.Mutation):
    """Mutation: a word that a critic requires is put in, and the generator goes on from there.

    It comes with the few tokens that lead up to it in a real text, from one that the two share.
    """

    def __init__(self, options: Any, stage: sparring.Stage) -> None:
        super().__init__(options, stage)
        self.uses = {each: self._uses(each) for each in stage.judge.wanted_words}

    def mutate(
        self, children: Sequence[Genome], parents: Parents, rng: sparring.Stream
    ) -> list[Genome]:
        if not self.uses:
            return list(children)
        tokenizer, chance, places, beginnings, endings = self.tokenizer, rng.python, [], [], []
        for child in children:
            text = " ".join(["", *terms("".join(child)), ""])
            missing = [each for each in self.uses if f" {' '.join(terms(each))} " not in text]
            places.append(index := chance.randrange(len(child)))
            tokens = tokens_of(child, index, tokenizer)
            before, after = self._joined(tokens, chance.choice(missing or list(self.uses)), chance)
            beginnings.append(before)
            endings.append(after)
        rows = [row for row in range(len(children)) if chance.random() < 0.5]
        if rows and isinstance(self.generator, sparring.Continues):
            starts = _for_the_prompt([tokenizer.join(beginnings[r]) for r in rows], self.generator)
            keep = starts.tokens(tokenizer).lengths.clamp(max=tokenizer.max_length - 1).tolist()
            written = self.generator.complete(starts, range(len(rows)), keep, rng).tokens(tokenizer)
            for row, kept, ids in zip(rows, keep, written.rows(), strict=True):
                endings[row] = tokenizer.spell(ids[kept:])
        parts = zip(children, places, beginnings, endings, strict=True)
        return [with_tokens(child, index, a + b, tokenizer) for child, index, a, b in parts]

    def _uses(self, phrase: str) -> list[tuple[list[str], list[str]]]:
        """For real sentences that have it: the tokens just before it, and all those after it."""
        split, found = self.tokenizer.split, []
        wanted = split(phrase.lower())
        texts = (each.text for each in islice(self.data.corpus.train, TEXTS_READ))
        for text in islice((each for each in texts if phrase.lower() in each.lower()), MOST_USES):
            for tokens in (split(each.strip()) for each in self.tokenizer.genome(text)):
                lower = [each.lower() for each in tokens]
                found += [
                    (tokens[max(at - LONGEST_SPAN, 0) : at], tokens[at + len(wanted) :])
                    for at in range(len(tokens))
                    if lower[at : at + len(wanted)] == wanted
                ]
        return found

    def _joined(
        self, tokens: list[str], phrase: str, chance: Random
    ) -> tuple[list[str], list[str]]:
        """A beginning that ends with the phrase, and an ending for it."""
        at = chance.randrange(max(len(tokens), 1))
        before, after = tokens[:at], tokens[at + 1 :]
        if uses := self.uses[phrase]:
            lead, theirs = chance.choice(uses)
            joints = [(n, lead.index(e)) for n, e in enumerate(tokens) if e in lead]
            at, start = chance.choice(joints or [(at, 0)])
            before, after = tokens[:at] + lead[start:], chance.choice([theirs, tokens[-1:], after])
        return self.tokenizer.split(f"{self.tokenizer.join(before)} {phrase}".strip()), after


def _for_the_prompt(texts: Sequence[str], generator: Any) -> sparring.Samples:
    """The texts with the search's prompt, if it has one."""
    asked = generator.corpus_prompts.get("train")
    return sparring.Samples(texts, **asked.take([0] * len(texts)).details() if asked else {})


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
