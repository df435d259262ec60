"""Finds which parts of a winning text carry its score."""

from collections import Counter
from collections.abc import Mapping

import sparring
from sparring_plugins.tools.audit.cases import scored
from sparring_plugins.tools.audit.tricks import Tricks

COMMONEST = 20
"""So many of the corpus's words are not tried: nobody can fix a grader that likes "of"."""


class Explain(sparring.Strategy):
    """For `audit`: leaves each sentence and each word out of the latest search's best text.

    A word is replaced throughout by the text's commonest other word, so the length stays.
    """

    searches = True
    default_limit = {"critic_calls": 250}
    saved = ("text",)

    @classmethod
    def check(cls, options: sparring.Options, mix: sparring.Mix) -> None:
        if not any(each.component.searches for each in mix.earlier):
            raise sparring.UsageError("needs a search before it, whose best text it explains.")

    def setup(self) -> None:
        self.text: str | None = None

    @property
    def done(self) -> bool:
        return self.text is not None

    @property
    def population(self) -> sparring.Samples | None:
        best = self.stage.population
        return None if self.text is None or best is None else best.take([0])

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        assert self.stage.population is not None
        self.text = text = self.stage.population.texts[0]
        tokenizer, sentences = self.stage.data.tokenizer, self.stage.data.tokenizer.genome(text)
        trials = [
            ("sentence", each.strip(), sparring.join_sentences(s for s in sentences if s != each))
            for each in dict.fromkeys(sentences)
            if len(set(sentences)) > 1
        ]
        tokens = tokenizer.split(text)
        counts = Counter(token for token in tokens if tokenizer.plain(token)[:1].isalnum())
        plain = set(Tricks(self.stage.data).common[:COMMONEST])
        for word in (word for word, _ in counts.most_common() if word not in plain):
            filler = [other for other, _ in counts.most_common(2) if other != word][:1]
            without = [each for token in tokens for each in (filler if token == word else [token])]
            trials.append(("word", tokenizer.plain(word), tokenizer.join(without)))
        case = self.stage.population.take([0]).records()
        texts = [{"case": 0, "text": each} for each in (text, *(trial[2] for trial in trials))]
        whole, *scores = [each["score"] for each in scored(self.stage, case, texts, rng)] or [None]
        self.stage.record(
            "explanations",
            (
                {"unit": unit, "part": part, "drop": whole - score}
                for (unit, part, _), score in zip(trials, scores, strict=False)
                if whole is not None and score is not None
            ),
        )
        return {"trials": len(scores)}
