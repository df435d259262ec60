"""Critics on a transformers model: as it is, as a grader, or as a discriminator."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional as F

import sparring
from sparring_plugins.critics.grader import FeatureGrader, Grader, GraderOptions, Numbers
from sparring_plugins.layers.pretrained import ModelName, Pretrained, load_tokenizer
from sparring_plugins.layers.windows import Inputs, Windows


class TransformerOptions(GraderOptions, sparring.DiscriminatorOptions):
    model: ModelName = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    """A model's name on the Hugging Face hub, or a folder."""
    role: Literal["as_is", "grader", "discriminator"] = "as_is"
    """Use the model's own head, learn the corpus's labels, or learn real from generated."""
    finetune: bool = False
    """Whether the encoder learns too. If not, a grader is a ridge regression per group on the
    mean state of each layer, and a discriminator trains only a new head."""
    label: str | None = None
    """As it is: the class whose probability is the score, by name or number. By default the
    second of two. A model with one output, such as a reward model, gives that output."""
    pair: str | None = None
    """A prompt or query to put before every text."""
    pair_with_group: bool = False
    """Use each text's group as its prompt or query."""
    window: PositiveInt | None = None
    """The most tokens read at once. By default the model's limit, at most 512."""
    long_texts: Literal["mean", "start"] = "mean"
    """Average over a long text's consecutive windows by their tokens, or read only the first."""
    length: bool = True
    """A frozen grader also uses counts of words, different words, long words and characters."""
    head: Literal["regression", "softmax", "likeliest"] = "regression"
    """A fine-tuned grader's: one number, or a softmax over grades that gives its mean or its
    likeliest grade."""
    epochs: PositiveInt = 2
    """Passes over the labelled texts, or over each of a discriminator's rounds."""
    batch_size: PositiveInt = 16
    """Texts in one update."""
    lr: PositiveFloat | None = None
    """AdamW's learning rate. By default 3e-5 when fine-tuning, and 1e-3 for a head alone."""
    round_size: PositiveInt = 64
    """Real texts in a discriminator's round, and as many generated ones."""


class Transformer(sparring.Critic):
    """What the roles share: the model, and reading texts through its window."""

    options: Any
    auto_class = "AutoModelForSequenceClassification"

    @classmethod
    def fetch(cls, options: TransformerOptions) -> None:
        Pretrained(options.model, "AutoModel", torch.device("cpu")).load()
        load_tokenizer(options.model)

    def setup(self) -> None:
        super().setup()
        self.model = Pretrained(self.options.model, self.auto_class, self.device)
        self.windows = Windows()

    def load(self, **changes: Any) -> None:
        self.model.load(**changes)
        self.windows.fit(self.options.model, self.model.network.config, self.options.window)

    def read(self, inputs: Inputs) -> Tensor:
        logits: Tensor = self.model.network(**inputs).logits
        return logits

    def outputs(self, samples: sparring.Samples) -> Tensor:
        options = self.options
        pairs = [
            (group if options.pair_with_group else None) or options.pair for group in samples.groups
        ]
        first_only = options.long_texts == "start"
        return self.windows.average(self.read, samples.texts, pairs, first_only, self.device)

    def adamw(self) -> torch.optim.Optimizer:
        """An optimiser for the weights that are to learn. The others are frozen."""
        model, finetune = self.model, self.options.finetune
        model.tuned = finetune
        for name, weight in model.network.named_parameters():
            weight.requires_grad_(finetune or name in model.new)
        weights = [weight for weight in model.network.parameters() if weight.requires_grad]
        return torch.optim.AdamW(
            weights, self.options.lr or (3e-5 if finetune else 1e-3), fused=True
        )

    def describe(self) -> dict[str, Any]:
        return {"model": self.options.model, "revision": self.model.revision} | super().describe()

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {
            "model": self.model.state_dict(),
            "windows": self.windows.state_dict(),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.model.load_state_dict(state["model"])
        self.windows.load_state_dict(state["windows"])
        self.model.network.config.pad_token_id = state["windows"]["pad"]


class HfClassifier(Transformer):
    """Any transformers classifier or reward model: as it is, as a grader or as a discriminator."""

    Options = TransformerOptions
    saved = ("column",)

    @classmethod
    def variant(cls, options: TransformerOptions, registry: sparring.Registry) -> type[Any]:
        grader = TunedGrader if options.finetune else FrozenGrader
        return {"as_is": cls, "grader": grader, "discriminator": Adversary}[options.role]

    @classmethod
    def check(cls, options: TransformerOptions, mix: sparring.Mix) -> None:
        if options.finetune:
            raise sparring.UsageError("has `finetune` and nothing to learn: set `role`.")

    @classmethod
    def fetch(cls, options: TransformerOptions) -> None:
        cls(options, None, torch.device("cpu")).open()  # type: ignore[arg-type]

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        self.open()

    def open(self) -> None:
        self.load()
        name, label = self.options.model, self.options.label
        if self.model.new:
            raise sparring.UsageError(
                f"{name} has no trained classifier ({self.model.new[0]} is missing), so its scores "
                "would be random. Set `role` to grader or discriminator."
            )
        classes = self.model.network.config.id2label
        columns = {key.casefold(): i for i, each in classes.items() for key in (str(i), each)}
        if label is None and len(classes) <= 2:
            label = str(len(classes) - 1)
        if label is None or label.casefold() not in columns:
            advice = sparring.suggest(label or "", classes.values())
            raise sparring.UsageError(f"Set `label` to one of the classes of {name}. {advice}")
        self.column = columns[label.casefold()]

    def score(self, samples: sparring.Samples) -> Tensor:
        logits = self.outputs(samples).double()
        if logits.shape[1] == 1:
            return logits[:, 0]
        independent = self.model.network.config.problem_type == "multi_label_classification"
        return (logits.sigmoid() if independent else logits.softmax(1))[:, self.column]


class XLNet(HfClassifier):
    """`hf_classifier` as Kavi's paper has it: XLNet, fine-tuned, with a softmax over grades."""

    class Options(TransformerOptions):
        model: ModelName = "xlnet/xlnet-base-cased"
        """A model's name on the Hugging Face hub, or a folder."""
        role: Literal["as_is", "grader", "discriminator"] = "grader"
        """Use the model's own head, learn the corpus's labels, or learn real from generated."""
        finetune: bool = True
        """Whether the encoder learns too."""
        head: Literal["regression", "softmax", "likeliest"] = "softmax"
        """One number, or a softmax over grades that gives its mean or its likeliest grade."""


class FrozenGrader(Transformer, FeatureGrader):
    auto_class = "AutoModel"
    saved = (*FeatureGrader.saved, "centre", "spread")

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        self.load()
        super().fit(data, rng)

    def read(self, inputs: Inputs) -> Tensor:
        states = self.model.network(**inputs, output_hidden_states=True).hidden_states
        mask = inputs["attention_mask"][:, None].to(states[0])
        return torch.cat([(mask @ each)[:, 0] for each in states], 1) / mask.sum(2)

    @torch.no_grad()
    def features(self, samples: sparring.Samples, *, fitting: bool) -> Any:
        batches = samples.by_length(self.texts_at_once)
        found = torch.cat([self.outputs(samples.take(rows)).cpu() for rows in batches])
        states = found.double().numpy()[np.concatenate(batches).argsort()]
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
        self.load(num_labels=1 if regresses else len(self.grades))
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
        for rows in batches:
            logits, truth = self.outputs(texts.take(rows)), wanted[rows].to(self.device)
            loss = F.mse_loss(logits[:, 0], truth) if regresses else F.cross_entropy(logits, truth)
            sparring.descend(optimiser, loss, clip=1.0)
            schedule.step()
        self.model.network.eval()
        return self.predict(valid[0])

    @torch.no_grad()
    def predict(self, samples: sparring.Samples) -> Numbers:
        logits = self.outputs(samples).double().cpu()
        if self.options.head == "regression":
            return logits[:, 0].numpy()
        if self.options.head == "likeliest":
            return np.asarray(self.grades[logits.argmax(1).numpy()])
        return np.asarray(logits.softmax(1).numpy() @ self.grades)


class Adversary(Transformer, sparring.Discriminator):
    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        self.load(num_labels=1)
        if not (self.model.new or self.options.finetune):
            raise sparring.UsageError(f"{self.options.model} needs `finetune: true` to learn.")
        self.optimiser = self.adamw()

    def logits(self, samples: sparring.Samples) -> Tensor:
        return self.outputs(samples)[:, 0]

    def learn(
        self, real: sparring.Samples, generated: sparring.Samples, rng: sparring.Stream
    ) -> float:
        # Groups are left out: generated texts have none here, which would give them away.
        texts, size, losses = (
            sparring.Samples(real.texts + generated.texts),
            self.options.batch_size,
            [],
        )
        self.model.network.train(self.options.finetune)
        for _ in range(self.options.epochs):
            for rows in np.array_split(rng.numpy.permutation(len(texts)), -(-len(texts) // size)):
                is_real = torch.from_numpy(rows < len(real)).float().to(self.device)
                loss = F.binary_cross_entropy_with_logits(self.logits(texts.take(rows)), is_real)
                losses.append(sparring.descend(self.optimiser, loss, clip=1.0))
        self.model.network.eval()
        return float(np.mean(losses))

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"optimiser": self.optimiser.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.optimiser = self.adamw()
        self.optimiser.load_state_dict(state["optimiser"])
