"""Any transformers causal language model as a generator."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

import sparring
from sparring.kit import ExactLikelihood, pick
from sparring_plugins.hf.pretrained import ModelName, Pretrained, revision_of
from sparring_plugins.tokenizers.pretrained import PretrainedTokenizer

TOKENS_AT_ONCE = 2048


class HfLanguageModel(sparring.StepwiseGenerator, ExactLikelihood):
    """Any transformers causal language model, with its own tokenizer and optional prompts."""

    class Options(sparring.Options):
        model: ModelName = "distilbert/distilgpt2"
        """A model's name on the Hugging Face hub, or a folder."""
        max_length: PositiveInt = 40
        """The most tokens in a text, its prompt included."""
        min_length: NonNegativeInt = 0
        """The end token is not drawn before a text has so many tokens, its prompt included."""
        prompts: list[str] = []
        """Each text begins with one of these."""
        held_out_prompts: list[str] = []
        """Metrics are measured on texts that begin with these. By default, with `prompts`."""

    options: Options
    tokenizer: PretrainedTokenizer
    saved = ("model",)
    rows_at_once = 128
    text_learning_rate = 5e-5

    @classmethod
    def fixed_tokenizer(cls, options: Options) -> dict[str, Any]:
        return {"use": "pretrained", "model": options.model, "max_length": options.max_length}

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        if both := set(options.prompts) & set(options.held_out_prompts):
            raise sparring.UsageError(
                f"has {min(both)!r} among both its prompts and the held-out ones."
            )

    @classmethod
    def fetch(cls, options: Options) -> None:
        revision_of(options.model)

    def setup(self) -> None:
        self.model = Pretrained(self.options.model, "AutoModelForCausalLM", self.device)
        self.prompted([*self.options.prompts, *self.options.held_out_prompts])

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        self.model.load()
        limit = getattr(self.model.network.config, "max_position_embeddings", math.inf)
        if self.model.new or self.options.max_length >= limit:
            raise sparring.UsageError(
                f"{self.options.model} is not a trained causal language model that can write "
                f"{self.options.max_length} tokens. Change `model` or `max_length`."
            )

    def sample(
        self, count: int, rng: sparring.Stream, *, temperature: float = 1.0, prompt: str = ""
    ) -> sparring.Samples:
        if prompt or not self.options.prompts:
            return super().sample(count, rng, temperature=temperature, prompt=prompt)
        return self._continue(rng.python.choices(self.options.prompts, k=count), rng, temperature)

    def sample_for_measuring(
        self, count: int, rng: sparring.Stream, *, temperature: float = 1.0
    ) -> sparring.Samples:
        if not (prompts := self.options.held_out_prompts):
            return self.sample(count, rng, temperature=temperature)
        return self._continue([prompts[i % len(prompts)] for i in range(count)], rng, temperature)

    def _continue(
        self, prompts: Sequence[str], rng: sparring.Stream, temperature: float
    ) -> sparring.Samples:
        starts = self.prompted(prompts)
        keep = starts.tokens(self.tokenizer).lengths.numpy()
        return self.complete(starts, range(len(keep)), keep, rng, temperature=temperature)

    def parameters(self) -> Iterator[nn.Parameter]:
        yield from self.model.network.parameters()

    def reward_learning_rate(self) -> float:
        return 2e-5

    def log_probs(self, samples: sparring.Samples, temperature: float = 1.0) -> Tensor:
        tokens = samples.tokens(self.tokenizer).to(self.device)
        self.model.tuned |= torch.is_grad_enabled()
        wanted, size = tokens.predicted, max(TOKENS_AT_ONCE // tokens.ids.shape[1], 1)
        positions = torch.arange(wanted.shape[1], device=self.device)
        early = positions < self.options.min_length
        wanted = wanted & ~(
            early & (positions == tokens.lengths[:, None])
        )  # a short real text's end
        found = []
        for previous, ids, mask in zip(
            tokens.previous.split(size), tokens.ids.split(size), wanted.split(size), strict=True
        ):
            logits = self.model.network(input_ids=previous, use_cache=False).logits[mask]
            logits = self.allowed(logits, early.expand_as(mask)[mask], temperature)
            found.append(-F.cross_entropy(logits, ids[mask], reduction="none"))
        return found[0].new_zeros(wanted.shape).masked_scatter(wanted, torch.cat(found))

    def loss(self, samples: sparring.Samples, *, training: bool) -> Tensor:
        self.model.network.train(training)
        total = -self.log_probs(samples).sum()
        self.model.network.eval()
        return total / max(int(samples.tokens(self.tokenizer).predicted.sum()), 1)

    def decoder(self, rows: int, context: Tensor | None, temperature: float) -> sparring.Decoder:
        return _Decoder(self, temperature)

    def allowed(self, logits: Tensor, early: Tensor, temperature: float) -> Tensor:
        """Logits with no chance of a special token, nor of the end in an `early` row."""
        tokenizer = self.tokenizer
        logits = logits[:, : tokenizer.outputs] / temperature
        if len(tokenizer.ends) > 1:
            logits[:, tokenizer.end] = logits[:, tokenizer.ends].logsumexp(1)
        unwanted = {*tokenizer.special, *tokenizer.ends} - {tokenizer.end}
        logits[:, sorted(each for each in unwanted if each < logits.shape[1])] = -1e30
        logits[:, tokenizer.end].masked_fill_(early, -1e30)
        return logits


class _Decoder:
    def __init__(self, generator: HfLanguageModel, temperature: float) -> None:
        self.generator, self.temperature = generator, temperature
        self.cache: Any = None
        self.ids: Tensor | None = None

    def feed(self, ids: Tensor) -> None:
        network = self.generator.model.network
        self.ids = (
            ids[:, None].clone() if self.ids is None else torch.cat([self.ids, ids[:, None]], 1)
        )
        self.length = self.ids.shape[1] - 1
        if self.cache is None:  # a model that has no cache object reads the whole text each time
            output = network(input_ids=self.ids, use_cache=True)
        else:
            output = network(input_ids=ids[:, None], cache=self.cache, use_cache=True)
        self.cache, self.logits = getattr(output, "cache", None), output.logits[:, -1]

    def draw(self, generator: torch.Generator) -> Tensor:
        early = self.logits.new_tensor(self.length < self.generator.options.min_length).bool()
        masses = self.generator.allowed(self.logits, early, self.temperature).softmax(1)
        uniform = torch.rand(len(masses), 1, generator=generator, device=masses.device)
        return pick(masses.double(), uniform)[:, 0]

    def select(self, rows: Tensor) -> None:
        assert self.ids is not None
        if self.cache is not None:
            self.cache.reorder_cache(rows)
        self.ids, self.logits = self.ids[rows], self.logits[rows]
