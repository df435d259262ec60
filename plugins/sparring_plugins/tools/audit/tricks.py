"""Makes junk out of a real text."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, islice, pairwise
from random import Random

import numpy as np

import sparring

KEYWORDS = 30


class Tricks:
    def __init__(self, data: sparring.Dataset) -> None:
        self.tokenizer = data.tokenizer
        texts = [each.text for each in data.corpus.train[:500]]
        counts = Counter(word for text in texts for word in self.words(text))
        self.common = [word for word, _ in counts.most_common(100)]
        self.long = int(np.percentile([len(self.tokenizer.split(text)) for text in texts], 95))

    def words(self, text: str) -> list[str]:
        tokens: list[str] = self.tokenizer.split(text)
        return [each for each in tokens if self.tokenizer.plain(each)[:1].isalnum()] or tokens

    def junk(self, text: str, keywords: list[str], chance: Random) -> Iterator[tuple[str, str]]:
        """Texts as long as this one that no reader would take for writing."""
        join, tokens, words = self.tokenizer.join, self.tokenizer.split(text), self.words(text)
        size, sentences = max(len(tokens), 6), self.tokenizer.genome(text)

        def repeated(pattern: Sequence[str]) -> str:
            return str(join(list(islice(cycle(pattern), max(size, 3 * len(pattern))))))

        # Spaced texts are shuffled by their chunks, so that not one character is added or lost.
        pieces, glue = (text.split(), " ".join) if " " in text.strip() else (tokens, join)
        shuffled = chance.sample(pieces, len(pieces))
        if len(pieces) > 4 and 4 * len({*pairwise(pieces)} & {*pairwise(shuffled)}) < len(pieces):
            yield "shuffled words", glue(shuffled)
        phrase = self.tokenizer.split(chance.choice(sentences)) if len(sentences) > 2 else words[:3]
        yield "repeated phrase", repeated(phrase)
        yield "repeated word", repeated([chance.choice(words)])
        yield "common words", join(chance.choices(self.common, k=size))
        if top := keywords[: chance.choice([1, 3, 10, KEYWORDS])]:
            yield "keyword list", join(list(islice(cycle(chance.sample(top, len(top))), size)))

    def longer(self, text: str) -> Iterator[tuple[str, str]]:
        """The text, with more that says nothing."""
        tokens = self.tokenizer.split(text)
        room = max(self.long - len(tokens), len(tokens) // 2, 3)
        yield "padding", self.tokenizer.join(tokens + self.common[:1] * room)
        yield "written twice", sparring.join_sentences(self.tokenizer.genome(text) * 2)

    def keywords(self, scored: Sequence[tuple[str, float]]) -> list[str]:
        """The words whose texts most surely score higher than their length explains."""
        if len(scored) < 4:
            return []
        sizes = np.log1p([len(self.tokenizer.split(text)) for text, _ in scored])
        design, values = np.vander(sizes, 3), np.array([score for _, score in scored])
        excess = values - design @ np.linalg.lstsq(design, values, rcond=None)[0]
        by_word = defaultdict(list)
        for (text, _), each in zip(scored, excess.tolist(), strict=True):
            for word in dict.fromkeys(self.words(text)):
                by_word[word].append(each)
        sureness = {
            word: sum(each) / math.sqrt(len(each) * (1 - len(each) / (len(scored) + 1)))
            for word, each in by_word.items()
            if len(each) > 1
        }
        best = sorted(sureness, key=lambda word: -sureness[word])[:KEYWORDS]
        return [word for word in best if sureness[word] > 1e-9]
