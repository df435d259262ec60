"""Any transformers causal language model as a generator."""

import inspect
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

import sparring
from sparring.kit import ExactLikelihood, pick
from sparring_plugins.hf.batches import batches
from sparring_plugins.hf.pretrained import ModelName, Pretrained, low_rank_library, revision_of
from sparring_plugins.tokenizers.pretrained import PretrainedTokenizer

TOKENS_AT_ONCE = 2048


class HfLanguageModel(sparring.StepwiseGenerator, ExactLikelihood):
    """Any transformers causal language model, with its own tokenizer and optional prompts."""

    class Options(sparring.Options):
        model: ModelName = "distilbert/distilgpt2"
        """A model's name on the Hugging Face hub, or a folder."""
        max_length: PositiveInt = 40
        """The most tokens in a text. That includes one of `prompts`, and not a `data.prompt`."""
        min_length: NonNegativeInt = 0
        """The end token is not drawn before a text has so many tokens, counted in the same way."""
        prompts: list[str] = []
        """Each text begins with one of these."""
        held_out_prompts: list[str] = []
        """Metrics are measured on texts that begin with these. By default, with `prompts`."""
        max_prompt_length: PositiveInt | None = None
        """The most tokens of a `data.prompt` that are read, from its end. By default 512."""
        chat: bool | None = None
        """Whether a `data.prompt` goes into the chat template. By default, if there is one."""
        lora: PositiveInt | None = None
        """Train only adapters of this rank, such as 8. A checkpoint is then megabytes, a reference
        needs no second copy of the model, and the default learning rates are ten times as high."""
        half: bool | None = None
        """Compute in bfloat16. By default on a GPU that has it. A recent CPU gains too."""

    options: Options
    tokenizer: PretrainedTokenizer
    saved = ("model",)
    rows_at_once = 128
    text_learning_rate = 5e-5
    reads_prompts, needs_texts = True, False

    @classmethod
    def variant(cls, options: Options, registry: sparring.Registry) -> type[Any]:
        faster = {"text_learning_rate": 10 * cls.text_learning_rate}
        return type(cls.__name__, (cls,), faster) if options.lora else cls

    @classmethod
    def fixed_tokenizer(cls, options: Options) -> dict[str, Any]:
        keys = ("model", "max_length", "max_prompt_length", "chat")
        return {"use": "pretrained"} | {key: getattr(options, key) for key in keys}

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        if both := set(options.prompts) & set(options.held_out_prompts):
            raise sparring.UsageError(
                f"has {min(both)!r} among both its prompts and the held-out ones."
            )

    @classmethod
    def fetch(cls, options: Options) -> None:
        revision_of(options.model)
        if options.lora:
            low_rank_library()

    def setup(self) -> None:
        options, device, half = self.options, self.device, self.options.half
        if half is None:
            half = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        self.model = Pretrained(options.model, "AutoModelForCausalLM", device, half, options.lora)
        if self.tokenizer.prompt_length and (options.prompts or options.held_out_prompts):
            raise sparring.UsageError("The data has prompts, so leave out the generator's own.")
        self.prompted([*self.options.prompts, *self.options.held_out_prompts])

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        self.model.load()
        if (
            self.model.new
            or self.options.max_length + self.tokenizer.prompt_length >= self._positions
        ):
            raise sparring.UsageError(
                f"{self.options.model} is not a trained causal language model that can write "
                f"{self.options.max_length} tokens. Change `model`, `max_length` or "
                "`max_prompt_length`."
            )

    @property
    def _positions(self) -> float:
        return getattr(self.model.network.config, "max_position_embeddings", math.inf)

    @property
    def longest(self) -> float:
        return self._positions - 2 - self.tokenizer.prompt_length

    def export(self, folder: Path) -> None:
        self.model.export(folder)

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
            return super().sample_for_measuring(count, rng, temperature=temperature)
        return self._continue([prompts[i % len(prompts)] for i in range(count)], rng, temperature)

    def _continue(
        self, prompts: Sequence[str], rng: sparring.Stream, temperature: float
    ) -> sparring.Samples:
        starts = self.prompted(prompts)
        keep = starts.tokens(self.tokenizer).lengths.numpy()
        return self.complete(starts, range(len(keep)), keep, rng, temperature=temperature)

    def complete(self, *given: Any, **named: Any) -> sparring.Samples:
        with self.model.precision():  # weights are then converted once, not for every token
            return super().complete(*given, **named)

    def parameters(self) -> Iterator[nn.Parameter]:
        return (each for each in self.model.network.parameters() if each.requires_grad)

    def unchanging(self) -> list[Any]:
        frozen = (each for each in self.model.network.parameters() if not each.requires_grad)
        return [*super().unchanging(), *frozen]

    def reward_learning_rate(self) -> float:
        return 0.4 * self.text_learning_rate

    def log_probs(
        self, samples: sparring.Samples, temperature: float = 1.0, training: bool = False
    ) -> Tensor:
        tokens = samples.tokens(self.tokenizer).to(self.device)
        self.model.tuned |= torch.is_grad_enabled() and not self.options.lora
        positions = torch.arange(tokens.ids.shape[1], device=self.device)
        early = positions < self.options.min_length
        too_soon = early & (positions == tokens.lengths[:, None])  # a short real text's end
        wanted, early = tokens.predicted & ~too_soon, early.expand_as(too_soon)
        beginnings = self.beginnings(samples)
        rows = zip(beginnings, tokens.ids.tolist(), tokens.steps.tolist(), strict=True)
        read = [[*first, *ids[: max(steps - 1, 0)]] for first, ids, steps in rows]
        offsets = tokens.ids.new_tensor([len(each) - 1 for each in beginnings])

        def of_rows(rows: Tensor) -> Tensor:
            ids = pad_sequence([rows.new_tensor(read[row]) for row in rows.tolist()], True)
            places, columns = wanted[rows].nonzero().T
            mask = torch.zeros_like(ids, dtype=torch.bool)
            mask[places, columns + offsets[rows][places]] = True
            self.model.network.train(training)
            try:
                logits, _ = self.model.predict(mask, input_ids=ids, use_cache=False)
            finally:
                self.model.network.eval()
            logits = self.allowed(logits, early[rows][wanted[rows]], temperature)
            found = -F.cross_entropy(logits, tokens.ids[rows][wanted[rows]], reduction="none")
            return found.new_zeros(len(rows), len(positions)).masked_scatter(wanted[rows], found)

        parts = [
            torch.from_numpy(rows).to(self.device)
            for rows, _ in batches(np.array(list(map(len, read))), TOKENS_AT_ONCE)
        ]
        # All parts but one are computed again for the gradient, so that memory holds only one.
        recomputed = len(parts) - 1 if torch.is_grad_enabled() else 0
        found = [checkpoint(of_rows, rows, use_reentrant=False) for rows in parts[:recomputed]]
        found += map(of_rows, parts[recomputed:])
        return torch.cat(found)[torch.cat(parts).argsort()]

    def loss(self, samples: sparring.Samples, *, training: bool) -> Tensor:
        total = -self.log_probs(samples, training=training).sum()
        return total / max(int(samples.tokens(self.tokenizer).predicted.sum()), 1)

    def beginnings(self, samples: sparring.Samples) -> list[list[int]]:
        """What the model reads before each text."""
        if not (tokenizer := self.tokenizer).prompt_length:
            return [[tokenizer.start]] * len(samples)
        most = int(min(tokenizer.longest_prompt, self._positions - tokenizer.max_length - 1))
        return [row[-most:] for row in tokenizer.encode_prompts(samples)]

    def decoder(self, rows: int, context: Tensor | None, temperature: float) -> sparring.Decoder:
        return self.responder(sparring.Samples([""] * rows), context, temperature)

    def responder(
        self, prompts: sparring.Samples, context: Tensor | None, temperature: float
    ) -> sparring.Decoder:
        return _Decoder(self, self.beginnings(prompts), temperature)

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
    """Its first token is the last of each beginning, whatever start token it is fed."""

    def __init__(
        self, generator: HfLanguageModel, beginnings: list[list[int]], temperature: float
    ) -> None:
        self.generator, self.temperature = generator, temperature
        rows = [torch.tensor(each, device=generator.device) for each in beginnings]
        padded = pad_sequence(rows, True, -1, "left")
        self.ids, self.real, self.padded = padded.clamp(min=0), padded >= 0, bool(padded.min() < 0)
        self.takes = inspect.signature(generator.model.network.forward).parameters
        self.cache: Any = None
        self.length = -1

    def feed(self, ids: Tensor) -> None:
        self.length += 1
        if self.length:
            self.ids = torch.cat([self.ids, ids[:, None]], 1)
            self.real = F.pad(self.real, (0, 1), value=True)
        # A model that has no cache object reads the whole text each time.
        new = slice(0 if self.cache is None else -1, None)
        inputs = {"input_ids": self.ids[:, new], "use_cache": True}
        inputs |= {} if self.cache is None else {"cache": self.cache}
        if self.padded:
            inputs["attention_mask"] = self.real.long()
            if "position_ids" in self.takes:
                inputs["position_ids"] = (self.real.cumsum(1) - 1).clamp(min=0)[:, new]
        last = torch.zeros_like(self.real[:, new])
        last[:, -1] = True
        self.logits, output = self.generator.model.predict(last, **inputs)
        self.cache = getattr(output, "cache", None)

    def chances(self) -> Tensor:
        early = self.logits.new_tensor(self.length < self.generator.options.min_length).bool()
        return self.generator.allowed(self.logits, early, self.temperature).softmax(1)

    def draw(self, generator: torch.Generator) -> Tensor:
        masses = self.chances()
        uniform = torch.rand(len(masses), 1, generator=generator, device=masses.device)
        return pick(masses.double(), uniform)[:, 0]

    def select(self, rows: Tensor) -> None:
        if self.cache is not None:
            self.cache.reorder_cache(rows)
        self.ids, self.real, self.logits = self.ids[rows], self.real[rows], self.logits[rows]
