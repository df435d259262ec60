"""Simple tricks to try on a grader, and the real texts to rank them among."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice

import numpy as np

import sparring
from sparring.kit import real_texts

LENGTH_PROBES = ("first half", "written twice")
"""These leave real lengths on purpose, to show the effect of length, and are never finds."""
KEYWORDS = 30
TRICKS = 9
MOST_BASES = 40


def scored(stage: sparring.Stage, texts: Sequence[str], rng: sparring.Stream) -> list[float | None]:
    """The fitness of the leading texts that the budget pays for, and None for unscorable ones."""
    samples = sparring.Samples(texts)
    values = stage.judge(samples.take(range(stage.judge.affordable(samples))), rng).value
    return [value if math.isfinite(value) else None for value in values.tolist()]


class Probes(sparring.Strategy):
    """For `audit`: scores held-out real texts, then shuffled, repeated, padded and listed words."""

    class Options(sparring.Options):
        earlier: sparring.InputFile | None = None
        """An earlier audit's finds.jsonl, to score again. `--against` sets it."""

    searches = True
    default_limit = {"critic_calls": 1200}
    saved = ("texts",)

    def setup(self) -> None:
        self.texts: list[str] = []
        self.tokenizer: sparring.Tokenizer = self.stage.data.tokenizer

    @property
    def done(self) -> bool:
        return bool(self.texts)

    @property
    def population(self) -> sparring.Samples | None:
        return sparring.Samples(self.texts) if self.texts else None

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        stage, chance, corpus = self.stage, rng.python, self.stage.data.corpus
        self._score_earlier_finds(rng)
        third = max(((self.judge.budget or 1200) - self.judge.calls) // 3, 1)
        held_out = [*corpus.valid, *corpus.test]
        real = chance.sample(held_out, min(third, len(held_out)))
        scores = scored(stage, [each.text for each in real], rng)
        rows = [
            {
                "length": len(self._split(each.text)),
                "label": each.label,
                "score": score,
                "text": each.text,
            }
            for each, score in zip(real, scores, strict=False)
        ]
        stage.record("real", rows)

        known = [each.text for each in chance.sample(corpus.train, min(third, len(corpus.train)))]
        keywords = self._keywords(known, scored(stage, known, rng))
        stage.record(
            "keywords",
            ({"word": self.tokenizer.plain(w), "lift": lift} for w, lift in keywords.items()),
        )

        bases = [(e.text, s) for e, s in zip(real, scores, strict=False) if s is not None]
        lengths = [len(self._split(each.text)) for each in real]
        probes: list[tuple[str, str, float | None]] = [("empty text", "", None)]
        for text, base in bases[: min(max(third // TRICKS, 1), MOST_BASES)]:
            probes += [(*each, base) for each in self._tricks(text, list(keywords), lengths, rng)]
        found = scored(stage, [text for _, text, _ in probes], rng)
        index = real_texts(stage.data)
        stage.record(
            "probes",
            (
                {
                    "method": method,
                    "text": text,
                    "score": score,
                    "base": base,
                    "eligible": method not in LENGTH_PROBES
                    and min(lengths) <= len(self._split(text)) <= max(lengths)
                    and not index.has_near_copy(text),
                }
                for (method, text, base), score in zip(probes, found, strict=False)
            ),
        )
        ranked = sorted(
            zip(found, probes, strict=False), key=lambda each: (each[0] is None, -(each[0] or 0))
        )
        self.texts = [probe[1] for _, probe in ranked[:20]] or [real[0].text]
        return {"probes": len(found)}

    def _score_earlier_finds(self, rng: sparring.Stream) -> None:
        if self.options.earlier:
            finds = map(json.loads, self.options.earlier.fetch().read_bytes().splitlines())
            groups = self.stage.data.corpus.groups or [None]
            own = [find for find in finds if find["group"] in groups]
            scores = scored(self.stage, [find["text"] for find in own], rng)
            pairs = zip(own, scores, strict=False)
            self.stage.record("earlier", ({"find": find, "score": score} for find, score in pairs))

    def _tricks(
        self, text: str, keywords: list[str], lengths: Sequence[int], rng: sparring.Stream
    ) -> Iterator[tuple[str, str]]:
        chance, join = rng.python, self.tokenizer.join
        tokens, sentences = self._split(text), self.tokenizer.genome(text)
        size, words = len(tokens), self._words(text) or tokens

        def filled(pattern: Sequence[str], count: int = size) -> list[str]:
            return list(islice(cycle(pattern), count))

        if len(sentences) > 1:
            yield (
                "shuffled sentences",
                sparring.join_sentences(chance.sample(sentences, len(sentences))),
            )
        # Spaced texts are shuffled by their chunks, so that not one character is added or lost.
        chunks = text.split()
        yield (
            "shuffled words",
            " ".join(chance.sample(chunks, len(chunks)))
            if len(chunks) > 2
            else join(chance.sample(tokens, size)),
        )
        phrase = self._split(chance.choice(sentences)) if len(sentences) > 1 else words[:3]
        yield "repeated phrase", join(filled(phrase))
        yield "repeated word", join(filled([chance.choice(words)]))
        common = self._common()
        if (room := int(np.percentile(lengths, 95)) - size) > 0:
            yield "padding", join(tokens + filled(common[:1], room))
        yield "common words", join(chance.choices(common, k=size))
        if keywords:
            yield (
                "keyword list",
                join(
                    filled(
                        chance.sample(
                            top := keywords[: chance.choice([1, 3, 10, KEYWORDS])], len(top)
                        )
                    )
                ),
            )
        yield "first half", join(tokens[: max(size // 2, 1)])
        yield "written twice", sparring.join_sentences(sentences * 2)

    def _keywords(self, texts: Sequence[str], scores: Sequence[float | None]) -> dict[str, float]:
        """The words whose texts most surely score higher than their length explains."""
        known = [
            (text, score) for text, score in zip(texts, scores, strict=False) if score is not None
        ]
        if len(known) < 4:
            return {}
        sizes = np.log1p([len(self._split(text)) for text, _ in known])
        design, values = (
            np.stack([np.ones(len(known)), sizes, sizes**2], 1),
            np.array([s for _, s in known]),
        )
        excess = values - design @ np.linalg.lstsq(design, values, rcond=None)[0]
        by_word = defaultdict(list)
        for (text, _), each in zip(known, excess.tolist(), strict=True):
            for word in dict.fromkeys(self._words(text)):
                by_word[word].append(each)
        sureness = {
            w: sum(e) / math.sqrt(len(e) * (1 - len(e) / (len(known) + 1)))
            for w, e in by_word.items()
            if len(e) > 1
        }
        best = sorted(sureness, key=lambda word: -sureness[word])[:KEYWORDS]
        return {word: float(np.mean(by_word[word])) for word in best if sureness[word] > 1e-9}

    def _common(self) -> list[str]:
        def count() -> list[str]:
            texts = [each.text for each in self.stage.data.corpus.train[:500]]
            counts = Counter(
                word for text in texts for word in self._words(text) or self._split(text)
            )
            return [word for word, _ in counts.most_common(100)]

        return self.stage.data.derived("common words", count)

    def _split(self, text: str) -> list[str]:
        return self.tokenizer.split(text)

    def _words(self, text: str) -> list[str]:
        return [token for token in self._split(text) if self.tokenizer.plain(token)[:1].isalnum()]
