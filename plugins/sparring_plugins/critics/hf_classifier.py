"""Any transformers classifier as a critic, and XLNet as one."""

from typing import Any, Literal

import torch
from torch import Tensor

import sparring
from sparring_plugins.critics.transformer import Transformer, TransformerOptions
from sparring_plugins.critics.transformer_roles import Adversary, FrozenGrader, TunedGrader
from sparring_plugins.hf.pretrained import ModelName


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
        regresses = self.model.network.config.problem_type == "regression"
        if label is None and len(classes) <= (1 if regresses else 2):
            label = str(len(classes) - 1)
        if label is None or label.casefold() not in columns:
            advice = sparring.suggest(label or "", classes.values())
            raise sparring.UsageError(f"Set `label` to one of the classes of {name}. {advice}")
        self.column = columns[label.casefold()]

    def score(self, samples: sparring.Samples) -> Tensor:
        logits = self.outputs(samples).double()
        problem = self.model.network.config.problem_type
        if logits.shape[1] == 1 or problem == "regression":
            return logits[:, self.column]
        independent = problem == "multi_label_classification"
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
