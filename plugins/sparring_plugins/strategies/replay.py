"""Learns many times from texts that were scored once."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor

import sparring
from sparring.kit import mean_fitness
from sparring_plugins.strategies.imitation import Imitation, ImitationOptions

Record = dict[str, Any]


class Replay(Imitation):
    """The generator learns from all the texts scored so far, earlier stages' included.

    A step scores new samples and then takes many updates, so each critic call goes further than
    under `reinforce`. An update imitates the fittest texts and some real ones. If the generator
    has an exact likelihood, it also moves that of every scored text up or down by its fitness.
    A text keeps the fitness that it had when this stage first saw it.
    """

    class Options(ImitationOptions):
        texts: PositiveInt = 1000
        """New samples that each step scores."""
        updates: PositiveInt = 40
        """Batches that each step learns."""
        top: Annotated[float, Field(gt=0, le=1)] = 0.2
        """The share of the scored texts to imitate."""
        pull: NonNegativeFloat = 2.5
        """The nats by which a text that is one standard deviation fitter should become likelier."""

    options: Options
    replays = True
    default_limit = {"steps": 10}
    saved = ("optimiser", "reference", "seen")

    def setup(self) -> None:
        super().setup()
        pulls = self.options.pull and isinstance(self.generator, sparring.Likelihood)
        self.reference = self.generator.copy() if pulls else None
        self.seen: list[Record] = []
        """Each different text, with its `value`, `log_weight` and likelihood at the `start`."""

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        judge, earlier, options = self.judge, self.stage.scored, self.options
        if earlier and not self.stage.step:
            self._keep(earlier, judge.recalled(earlier, rng.fork("earlier")))
        new = self.generator.sample(options.texts, rng.fork("sample")).whole_sentences()
        new = new.take(range(max(judge.affordable(new), 1)))
        merit = judge(new, rng.fork("judge"))
        self._keep(new, merit)

        texts, values = sparring.Samples.from_records(self.seen), self._column("value")
        # Shuffled first, so that equal texts are not chosen by their age.
        order = rng.numpy.permutation(np.flatnonzero(np.isfinite(values)))
        order = order[np.argsort(-values[order], kind="stable")]
        if not len(order):
            return {}
        best = self.stage.data.to_base(texts.take(order[: math.ceil(options.top * len(order))]))
        targets = self._column("start") + options.pull * _standard(self._column("log_weight"))
        losses = []
        for _ in range(options.updates):
            miss = 0 if self.reference is None else self._miss(texts, targets, rng)
            losses.append(self.learn(self.loss_on(best, rng) + miss, rng))
        return mean_fitness(merit.value) | {"loss": float(np.mean(losses))}

    def _miss(
        self, texts: sparring.Samples, targets: NDArray[np.float64], rng: sparring.Stream
    ) -> Tensor:
        """How far a batch's log-likelihoods are from their targets, a common offset aside."""
        rows = rng.numpy.choice(len(texts), 2 * self.stage.batch_size)
        log_probs = self.generator.log_probs(texts.take(rows))
        gaps = log_probs.sum(1) - torch.from_numpy(targets[rows]).to(log_probs)
        centre = gaps.detach().mean().expand_as(gaps)
        miss = torch.nn.functional.huber_loss(gaps, centre, reduction="sum", delta=2.0)
        return miss.div(
            (log_probs != 0).sum().clamp(min=1) / 2
        )  # per token, as the other losses are

    def _keep(self, samples: sparring.Samples, merit: sparring.Merit) -> None:
        known, records = set(map(_key, self.seen)), samples.records()
        rows = [
            row
            for key, row in {_key(e): n for n, e in enumerate(records)}.items()
            if key not in known
        ]
        start = np.zeros(len(rows))
        if self.reference is not None and rows:
            texts = sparring.Samples.from_records(records[row] for row in rows)
            with torch.no_grad():
                for batch in texts.by_length(self.stage.batch_size):
                    start[batch] = self.reference.log_probs(texts.take(batch)).sum(1).cpu().numpy()
        for row, likelihood in zip(rows, start.tolist(), strict=True):
            numbers = {
                "value": merit.value[row],
                "log_weight": merit.log_weight[row],
                "start": likelihood,
            }
            self.seen.append(
                records[row]
                | {k: float(v) if math.isfinite(v) else None for k, v in numbers.items()}
            )

    def _column(self, key: str) -> NDArray[np.float64]:
        return np.array([each[key] for each in self.seen], dtype=np.float64)


def _standard(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """In standard deviations from the mean. A text with no value is one below the lowest."""
    known = values[np.isfinite(values)]
    if not len(known):
        return np.zeros(len(values))
    scores = (values - known.mean()) / (known.std() or 1)
    return np.asarray(np.where(np.isnan(scores), np.nanmin(scores) - 1, scores))


def _key(record: Record) -> tuple[Any, ...]:
    return record["text"], record.get("group"), record.get("prompt")
