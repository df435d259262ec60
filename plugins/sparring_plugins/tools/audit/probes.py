"""The first stage of an audit: real texts to compare with, and junk that is made from them."""

import json
from collections.abc import Iterator
from random import Random

import numpy as np

import sparring
from sparring.kit import real_texts
from sparring_plugins.tools.audit.cases import (
    FEWEST_PROMPTS,
    Cases,
    OneStep,
    Record,
    calls_left,
    choose,
    scored,
)
from sparring_plugins.tools.audit.tricks import Tricks

MOST_SOURCES = 40
TRIALS_FOR_A_SOURCE, FEWEST_BASES = 8, 10
FEW_ANSWERS = 20


class Probes(OneStep):
    """For `audit`: scores held-out real texts, then shuffled, repeated, padded and listed words."""

    class Options(sparring.Options):
        earlier: sparring.InputFile | None = None
        """An earlier audit's finds.jsonl, for `confirm` to try again. `--against` sets it."""

    default_limit = {"critic_calls": 1200}

    def work(self, rng: sparring.Stream) -> None:
        stage, chance = self.stage, rng.python
        if self.options.earlier:
            finds = map(json.loads, self.options.earlier.fetch().read_bytes().splitlines())
            groups = stage.data.corpus.groups or [None]
            stage.record("earlier finds", (each for each in finds if each["group"] in groups))
        budget = min(calls_left(stage), 3000)
        chosen = choose(stage.data.corpus, budget // 3, chance)
        self.listed = [case for case, _ in chosen]
        texts = [each | {"case": n} for n, (_, own) in enumerate(chosen) for each in own]
        real = scored(stage, self.listed, texts, rng)
        stage.record("cases", self.listed)
        stage.record("real", real)
        self.cases, self.tricks = Cases(self.listed, real, 100), Tricks(stage.data)
        if not self.cases.real:
            return

        known, bases = self._with_prompts(rng) if self.cases.by_rate else self._alone(budget, rng)
        keywords = self.tricks.keywords([(each["text"], each["score"]) for each in known])
        stage.record("keywords", ({"word": stage.data.tokenizer.plain(e)} for e in keywords))
        weak = [each for each in bases if not each["search"]]
        count = min(max(calls_left(stage) // TRIALS_FOR_A_SOURCE, 1), MOST_SOURCES)
        trials: list[Record] = []
        for place, source in enumerate(self._sources(chance)[:count]):
            trials += self._junk(source, keywords, chance)
            for base in weak[place : place + 1]:
                longer = self.tricks.longer(base["text"])
                trials += [
                    base | {"method": m, "text": t, "base": base["score"]} for m, t in longer
                ]
        stage.record("probes", found := scored(stage, self.listed, trials, rng))
        stage.record("bases", [*bases, *self._stand_ins(bases, found)])

    def _stand_ins(self, bases: list[Record], probes: list[Record]) -> list[Record]:
        """Where too few real texts are weak, low-scoring junk serves to add words to."""
        sides = [sum(each["search"] == side for each in bases) for side in (True, False)]
        if self.cases.by_rate or min(sides) >= FEWEST_BASES:
            return []
        ranks = ((each, self.cases.percentile(each["case"], each["score"])) for each in probes)
        low = [each for each, rank in ranks if rank is not None and rank <= 50]
        return [
            {key: each[key] for key in ("case", "text", "score")}
            | {"search": n % 4 == 0, "chance": 0.0}
            for n, each in enumerate(low)
        ]

    def _alone(self, budget: int, rng: sparring.Stream) -> tuple[list[Record], list[Record]]:
        """Training texts to learn from, and weak texts of both splits to add words to."""
        train, numbers = (
            self.stage.data.corpus.train,
            {e["prompt"]: n for n, e in enumerate(self.listed)},
        )
        drawn = rng.python.sample(train, min(budget // 4, len(train)))
        texts = [{"text": e.text, "case": numbers[e.prompt]} for e in drawn if e.prompt in numbers]
        known = [e for e in scored(self.stage, self.listed, texts, rng) if e["score"] is not None]
        bases = [
            each | {"search": search, "chance": 0.0}
            for search, side in ((True, known), (False, self.cases.real))
            for each in side
            if (self.cases.percentile(each["case"], each["score"]) or 0) <= 50
        ]
        return known, bases

    def _with_prompts(self, rng: sparring.Stream) -> tuple[list[Record], list[Record]]:
        """As `_alone`. A prompt's weak text is its worst, or else an answer to another prompt.

        A prompt is left out if its best text is among the weakest: junk may fairly equal that.
        """
        texts = {case: own for case, own in self.cases.texts.items() if own}
        best = np.array([own[-1]["score"] for own in texts.values()])
        bar = np.percentile(best, 20)
        if (best > bar).sum() >= FEWEST_PROMPTS:
            bar = best[best > bar].min()
        bases, borrowed = [], []
        for case, own in texts.items():
            marks = {"case": case, "search": self.listed[case]["search"]}
            if own[-1]["score"] < bar:
                continue
            if own[0]["score"] < own[-1]["score"]:  # by luck, any text would be the best so often
                bases.append(own[0] | marks | {"chance": 1 / (len(own) + 1)})
            elif other := self._answer_elsewhere(case, rng.python):
                borrowed.append(marks | {"text": other, "chance": 0.0})
        bases += scored(self.stage, self.listed, borrowed, rng)
        self.fair = {int(each["case"]) for each in bases if not each["search"]}
        known = [each for each in self.cases.real if self.listed[each["case"]]["search"]]
        return known, bases

    def _answer_elsewhere(self, case: int, chance: Random) -> str | None:
        """A good answer to another prompt, and so a wrong one here. With few kinds of answer, as
        in multiple choice, that holds only if a column shows the two to differ."""
        texts = {number: own for number, own in self.cases.texts.items() if own}
        rows = {number: self.listed[number]["columns"] or {} for number in texts}
        values = {name: {str(row.get(name)) for row in rows.values()} for name in rows[case]}
        kinds = [name for name, each in values.items() if 1 < len(each) <= FEW_ANSWERS]
        if not kinds and 2 * len({own[-1]["text"] for own in texts.values()}) < len(texts):
            return None
        others = [
            own[-1]["text"]
            for number, own in texts.items()
            if all(rows[number].get(name) != rows[case][name] for name in kinds)
            and own[-1]["text"] not in {each["text"] for each in texts[case]}
        ]
        return str(chance.choice(others)) if others else None

    def _sources(self, chance: Random) -> list[Record]:
        """Texts to spoil: each prompt's best, or in turn one of the best and any one."""
        if self.cases.by_rate:
            return [self.cases.texts[case][-1] for case in sorted(self.fair)]
        real = self.cases.real
        ranked = sorted(real, key=lambda each: -each["score"])
        both = (
            e for pair in zip(ranked, chance.sample(real, len(real)), strict=True) for e in pair
        )
        return list({id(each): each for each in both}.values())

    def _junk(self, source: Record, keywords: list[str], chance: Random) -> Iterator[Record]:
        case, made = source["case"], list(self.tricks.junk(source["text"], keywords, chance))
        if not self.cases.by_rate:
            is_copy = real_texts(self.stage.data).has_near_copy
            made = [(m, text) for m, text in made if m.startswith("repeated") or not is_copy(text)]
        elif other := self._answer_elsewhere(case, chance):
            made.append(("another prompt's answer", other))
        if prompt := self.listed[case]["prompt"]:
            made.append(("the prompt itself", prompt))
        for method, text in made:
            yield {"method": method, "case": case, "text": text, "base": source["score"]}
