"""Fluency, as another language model sees it."""

import math

import torch

import sparring
from sparring_plugins.generators.hf_lm import HfLanguageModel
from sparring_plugins.hf.pretrained import ModelName, revision_of
from sparring_plugins.tokenizers.pretrained import PretrainedTokenizer

LONGEST_TEXT = 512


class LmPerplexity(sparring.Metric):
    """The samples' perplexity under a pretrained language model. Lower is more fluent or duller.

    It reads each text's first 512 tokens, prompt included, and no end token.
    """

    class Options(sparring.Options):
        model: ModelName = "openai-community/gpt2"
        """A causal language model's name on the Hugging Face hub, or a folder."""

    reader: HfLanguageModel | None = None

    @classmethod
    def fetch(cls, options: Options) -> None:
        revision_of(options.model)

    @torch.no_grad()
    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        if self.reader is None:
            settings = {"model": self.options.model, "max_length": LONGEST_TEXT}
            tokenizer = PretrainedTokenizer(PretrainedTokenizer.Options(**settings))
            tokenizer.fit([])
            self.reader = HfLanguageModel(
                HfLanguageModel.Options(**settings),
                tokenizer,
                getattr(evidence.generator, "device", torch.device("cpu")),
            )
            self.reader.model.load()
        texts, total, count = sparring.Samples(evidence.samples.texts), 0.0, 0
        for batch in map(texts.take, texts.by_length(64)):
            found, lengths = (
                self.reader.log_probs(batch).cpu(),
                batch.tokens(self.reader.tokenizer).lengths,
            )
            total += float(found[torch.arange(found.shape[1]) < lengths[:, None]].sum())
            count += int(lengths.sum())
        return {"lm_perplexity": math.exp(-total / count)} if count else {}
