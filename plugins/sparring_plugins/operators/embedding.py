"""Mutation and crossover among word vectors."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

import sparring
from sparring import Genome
from sparring.kit import VectorFile, token_vectors
from sparring_plugins.operators.crossover import SentenceCrossover
from sparring_plugins.operators.editing import tokens_of, with_tokens
from sparring_plugins.operators.mutation import Parents

DIMENSIONS = 64


class SpaceOptions(sparring.Options):
    vectors: VectorFile | None = None
    """GloVe or word2vec text vectors. By default they are learned from the training texts."""


class WordSpace:
    """A unit vector for each word of the vocabulary. Punctuation has none, and is left alone."""

    def __init__(self, data: sparring.Dataset, file: VectorFile | None) -> None:
        tokenizer = data.tokenizer
        vectors = token_vectors(file, tokenizer) if file else _from_contexts(data)
        spelled = {token: v for i, v in vectors.items() for token in tokenizer.spell([i])}
        self.words = [token for token in spelled if tokenizer.plain(token)[:1].isalnum()]
        self.rows = {word: row for row, word in enumerate(self.words)}
        table = np.array([spelled[word] for word in self.words], dtype=np.float32, ndmin=2)
        self.table = table / np.linalg.norm(table, axis=1, keepdims=True).clip(min=1e-9)

    @classmethod
    def of(cls, data: sparring.Dataset, options: SpaceOptions) -> "WordSpace":
        return data.derived(("word space", options.vectors), lambda: cls(data, options.vectors))

    def near(self, words: Sequence[str], count: int) -> list[str]:
        """The other words that lie nearest to the mean of these, nearest first."""
        rows = [self.rows[word] for word in words]
        nearest = np.argsort(-(self.table @ self.table[rows].mean(0)))[: count + len(rows)]
        return [self.words[row] for row in nearest if row not in rows][:count]


def _from_contexts(data: sparring.Dataset) -> dict[int, NDArray[Any]]:
    """Factorise each token's positive mutual information with the tokens on either side of it."""
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    tokens, size = data.encoded("train").tokens(data.tokenizer), data.tokenizer.size
    wanted = tokens.predicted
    before, after = tokens.previous[wanted].numpy(), tokens.ids[wanted].numpy()
    follows = sparse.csr_array((np.ones(len(after)), (after, before)), shape=(size, size))
    counts = sparse.hstack([follows, follows.T]).tocoo()
    by_word, by_context = counts.sum(1), counts.sum(0) ** 0.75
    expected = by_word[counts.row] * by_context[counts.col] / by_context.sum()
    counts.data = np.log(counts.data / expected).clip(min=0)
    left, strengths, _ = randomized_svd(counts.tocsr(), min(DIMENSIONS, size), random_state=0)
    return {i: left[i] * np.sqrt(strengths) for i in range(data.tokenizer.outputs) if by_word[i]}


class Neighbour(sparring.Mutation):
    """Mutation: a word gives way to one of its nearest neighbours in embedding space."""

    class Options(SpaceOptions):
        among: PositiveInt = 5
        """How many neighbours there are to choose from."""

    def mutate(
        self, children: Sequence[Genome], parents: Parents, rng: sparring.Stream
    ) -> list[Genome]:
        space, chance, mutated = WordSpace.of(self.data, self.options), rng.python, []
        for child in children:
            index = chance.randrange(len(child))
            tokens = tokens_of(child, index, self.tokenizer)
            if places := [place for place, token in enumerate(tokens) if token in space.rows]:
                word = tokens[place := chance.choice(places)]
                tokens[place] = chance.choice(space.near([word], self.options.among) or [word])
            mutated.append(with_tokens(child, index, tokens, self.tokenizer))
        return mutated


class Blend(SentenceCrossover):
    """Crossover: words of a sentence give way to those midway to the other parent's words."""

    class Options(SpaceOptions):
        rate: Annotated[float, Field(gt=0, le=1)] = 0.3
        """The chance that each word is blended with the one in its place."""

    def combine(self, ours: list[str], theirs: list[str], rng: sparring.Stream) -> list[str] | None:
        space, child = WordSpace.of(self.data, self.options), list(ours)
        for place, pair in enumerate(zip(ours, theirs, strict=False)):
            blendable = pair[0] != pair[1] and all(word in space.rows for word in pair)
            if blendable and rng.python.random() < self.options.rate:
                child[place] = next(iter(space.near(pair, 1)), pair[1])
        return child if child != ours else None
