"""The roles in which a transformers model learns: from labels, or real from generated."""

import json
from collections.abc import Mapping
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

import sparring
from sparring.kit import FeatureGrader, Grader, learn_to_discriminate
from sparring_plugins.critics.transformer import Transformer
from sparring_plugins.hf.windows import Inputs

Numbers = NDArray[np.float64]


class FrozenGrader(Transformer, FeatureGrader):
    auto_class = "AutoModel"
    saved = (*FeatureGrader.saved, "centre", "spread")

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        self.load()
        super().fit(data, rng)

    def export(self, folder: Path) -> None:
        raise sparring.UsageError(
            "This grader is a ridge regression on an unchanged model, which transformers cannot "
            "load. Train it with `finetune: true` to export it."
        )

    def read(self, inputs: Inputs) -> Tensor:
        network = self.model.network
        encoder = (
            network.get_encoder()
            if getattr(network.config, "is_encoder_decoder", False)
            else network
        )
        states = encoder(**inputs, output_hidden_states=True).hidden_states
        mask = inputs["attention_mask"][:, None].to(states[0])
        return torch.cat([(mask @ each)[:, 0] for each in states], 1) / mask.sum(2)

    @torch.no_grad()
    def features(self, samples: sparring.Samples, *, fitting: bool) -> Any:
        states = self.all_outputs(samples).double().numpy()
        if fitting:
            self.centre, self.spread = (
                states.mean(0),
                states.std(0).clip(min=1e-6) * states.shape[1] ** 0.5,
            )
        return (states - self.centre) / self.spread


class TunedGrader(Transformer, Grader):
    saved = (*Grader.saved, "grades")

    def learn(
        self,
        train: tuple[sparring.Samples, Numbers],
        valid: tuple[sparring.Samples, Numbers],
        rng: sparring.Stream,
    ) -> Numbers:
        options, (texts, targets) = self.options, train
        self.grades, classes = np.unique(targets.round(2), return_inverse=True)
        regresses = options.head == "regression"
        self.load(num_labels=1 if regresses else len(self.grades), problem_type=None)
        wanted = torch.from_numpy(targets).float() if regresses else torch.from_numpy(classes)
        optimiser, size = self.adamw(), options.batch_size
        orders = [rng.numpy.permutation(len(texts)) for _ in range(options.epochs)]
        batches = [
            order[start : start + size] for order in orders for start in range(0, len(order), size)
        ]
        rise = max(len(batches) // 10, 1)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / rise, 1) * (1 - step / len(batches))
        )
        self.model.network.train()
        for rows in self.long_loop(batches, self.model.network, optimiser, schedule):
            logits, truth = self.outputs(texts.take(rows)), wanted[rows].to(self.device)
            loss = F.mse_loss(logits[:, 0], truth) if regresses else F.cross_entropy(logits, truth)
            sparring.descend(optimiser, loss, clip=1.0)
            schedule.step()
        self.model.network.eval()
        return self.predict(valid[0])

    def export(self, folder: Path) -> None:
        """Its output is a label scaled from 0 to 1, so the way back to labels goes with it."""
        super().export(folder)
        scales = [
            {"group": group, "lowest": low, "highest": high}
            | dict(zip(("slope", "offset"), self.calibration.get(group, (1.0, 0.0)), strict=True))
            for group, (low, high) in self.ranges.items()
        ]
        about = {
            "score": "lowest + (slope * output + offset) * (highest - lowest)",
            "outputs": None if self.options.head == "regression" else self.grades.tolist(),
            "scales": scales,
        }
        sparring.write_file(folder / "scales.json", json.dumps(about, indent=2))

    @torch.no_grad()
    def predict(self, samples: sparring.Samples) -> Numbers:
        logits = self.all_outputs(samples).double()
        if self.options.head == "regression":
            return logits[:, 0].numpy()
        if self.options.head == "likeliest":
            return np.asarray(self.grades[logits.argmax(1).numpy()])
        return np.asarray(logits.softmax(1).numpy() @ self.grades)


class Adversary(Transformer, sparring.Discriminator):
    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        self.load(num_labels=1, problem_type=None)
        if not (self.model.new or self.options.finetune):
            raise sparring.UsageError(f"{self.options.model} needs `finetune: true` to learn.")
        self.optimiser = self.adamw()

    def logits(self, samples: sparring.Samples) -> Tensor:
        return self.outputs(samples)[:, 0]

    def learn(
        self, real: sparring.Samples, generated: sparring.Samples, rng: sparring.Stream
    ) -> float:
        # A group may be a text's pair. Both sides get the same ones, or those would give them away.
        groups = list(islice(cycle(generated.groups), len(real))) + generated.groups
        texts = sparring.Samples(
            real.texts + generated.texts,
            groups,
            real.prompts + generated.prompts,
            real.columns + generated.columns,
        )
        self.model.network.train(self.options.finetune)
        loss = learn_to_discriminate(
            lambda rows: self.logits(texts.take(rows)),
            self.optimiser,
            (len(real), len(generated)),
            rng,
            epochs=self.options.epochs,
            batch_size=self.options.batch_size,
            clip=1.0,
        )
        self.model.network.eval()
        return loss

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"optimiser": self.optimiser.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.optimiser = self.adamw()
        self.optimiser.load_state_dict(state["optimiser"])
