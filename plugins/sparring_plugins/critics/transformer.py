"""What critics on a transformers model share, in any role."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

import sparring
from sparring.kit import GraderOptions
from sparring_plugins.hf.pretrained import ModelName, Pretrained, load_tokenizer
from sparring_plugins.hf.windows import Inputs, Pair, Windows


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
    second of two. A reward model or another regression gives that output itself."""
    pair: str | None = None
    """A prompt or query to put before every text."""
    pair_with_group: bool = False
    """Use each text's group as its prompt or query."""
    prompt: Literal["joined", "ignored"] | None = None
    """A text's own prompt is its `pair` by default. `joined` makes the two one text, as suits a
    beginning and its continuation."""
    half: bool = False
    """Compute in bfloat16: twice as fast or more on a GPU or a recent CPU, and good to 1%."""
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
        self.model = Pretrained(self.options.model, self.auto_class, self.device, self.options.half)
        self.windows = Windows()

    def load(self, **changes: Any) -> None:
        self.model.load(**changes)
        self.windows.fit(self.options.model, self.model, self.options.window)
        self._set_padding()

    def read(self, inputs: Inputs) -> Tensor:
        logits: Tensor = self.model.network(**inputs).logits
        return logits

    def outputs(self, samples: sparring.Samples) -> Tensor:
        options = self.options
        rows = zip(samples.groups, samples.prompts, samples.conversations(), strict=True)
        texts = list(samples.texts)
        pairs: list[Pair | None] = []
        for row, (group, prompt, chat) in enumerate(rows):
            pair = (group if options.pair_with_group else None) or options.pair
            if pair is None and prompt and options.prompt is None:
                pairs.append(Pair(prompt, chat, keep_end=True))
                continue
            pairs.append(None if pair is None else Pair(pair, [{"role": "user", "content": pair}]))
            if prompt and options.prompt == "joined":
                texts[row] = f"{prompt} {texts[row]}"
        with self.model.precision():
            first_only = options.long_texts == "start"
            return self.windows.average(self.read, texts, pairs, first_only, self.device)

    def all_outputs(self, samples: sparring.Samples) -> Tensor:
        """`outputs` on the CPU, for as many texts as a corpus has."""
        batches = samples.by_length(self.texts_at_once)
        found: list[Tensor] = []
        for rows in self.long_loop(batches, found):
            found.append(self.outputs(samples.take(rows)).cpu())
        return torch.cat(found)[np.concatenate(batches).argsort()]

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

    def export(self, folder: Path) -> None:
        self.model.export(folder)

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
        self._set_padding()

    def _set_padding(self) -> None:
        """A decoder's head finds a text's last token by this."""
        config = self.model.network.config
        config.pad_token_id = config.get_text_config().pad_token_id = self.windows.settings["pad"]
