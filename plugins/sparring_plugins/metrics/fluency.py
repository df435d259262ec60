"""Quality, as another language model sees it."""

import math
from pathlib import Path
from typing import Any

import torch
from pydantic import PositiveInt

import sparring
from sparring_plugins.critics.reader import Reader
from sparring_plugins.hf.pretrained import ModelName, revision_of
from sparring_plugins.text.copying import copied

MOST_COPIED = 0.5


class ReadByModel(sparring.Metric):
    reader: Reader | None = None

    @classmethod
    def fetch(cls, options: Any) -> None:
        revision_of(options.model)

    def reader_for(self, evidence: sparring.Evidence) -> Reader:
        if self.reader is None:
            self.reader = Reader(
                self.options.model, getattr(evidence.generator, "device", torch.device("cpu"))
            )
            self.reader.load()
        return self.reader


class LmPerplexity(ReadByModel):
    """The samples' perplexity under a pretrained language model. Lower is more fluent or duller.

    It reads each text's first 512 tokens and no end token, given its prompt if the data has them.
    """

    class Options(sparring.Options):
        model: ModelName = "openai-community/gpt2"
        """A causal language model's name on the Hugging Face hub, or a folder."""

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        totals, counts = self.reader_for(evidence)(evidence.samples)
        return {"lm_perplexity": math.exp(-totals.sum() / counts.sum())} if counts.any() else {}


class Judge(ReadByModel):
    """`judge_nll`: nats per token under a pretrained model that takes no part. Lower reads better.

    The verdict takes it for quality in place of BLEU. Copies of training texts are left out, and
    it is adjusted to the length of real texts, since a text's first tokens are its least likely.
    A recipe that lists no metrics gets it if it downloads a model anyway.
    """

    class Options(sparring.Options):
        model: ModelName = "HuggingFaceTB/SmolLM2-135M-Instruct"
        """A causal language model's name on the Hugging Face hub, or a folder."""
        tokens: PositiveInt = 20_000
        """About how many to read for one figure, in texts that are drawn at random."""

    needs_texts = True

    @classmethod
    def is_default(cls, mix: sparring.Mix) -> bool:
        return any(not Path(name).is_absolute() for name in _models(mix))

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        # The hub knows some models with and without their publisher, as it does gpt2.
        if Path(options.model).name.lower() in {Path(name).name.lower() for name in _models(mix)}:
            raise sparring.UsageError(
                f"cannot be {options.model}, which also writes or steers. Name another `model`."
            )

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        data, texts = evidence.data, evidence.samples
        shares = copied(texts.texts, data)
        texts = texts.take(
            [
                row
                for row, each in enumerate(texts.texts)
                if each.strip() and shares[row] <= MOST_COPIED
            ]
        )
        if len(texts) < 3:
            return {}
        reader = self.reader_for(evidence)
        tokenizer = reader.tokenizer
        usual = data.derived(
            ("tokens in a text", self.options.model),
            lambda: float(
                sparring.Samples(data.rewritten("valid").texts)
                .tokens(tokenizer)
                .lengths.double()
                .mean()
            ),
        )
        count = max(int(self.options.tokens / usual), 3)
        totals, counts = reader(texts.draw(count, evidence.rng.numpy))
        # A straight line through each text's nats against its tokens, read at the usual length.
        offsets = counts - counts.mean()
        slope = (
            offsets @ totals / (offsets @ offsets)
            if offsets.any()
            else totals.mean() / counts.mean()
        )
        found = sparring.Estimate.mean_of(-(totals + slope * (usual - counts)) / usual)
        reach = (usual - counts.mean()) ** 2 / offsets.var() if offsets.any() else 0
        return {"judge_nll": sparring.Estimate(found, found.error * math.sqrt(1 + reach))}


def _models(mix: sparring.Mix) -> list[str]:
    """The pretrained models that write or steer."""
    return [
        name
        for choice in (mix.generator, *mix.critics.values())
        for key, field in type(choice.options).model_fields.items()
        if sparring.FolderOrName() in field.metadata and (name := getattr(choice.options, key))
    ]
