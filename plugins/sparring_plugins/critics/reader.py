"""How likely a pretrained language model finds texts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import sparring
from sparring_plugins.hf.batches import batches
from sparring_plugins.hf.pretrained import Pretrained
from sparring_plugins.tokenizers.pretrained import PretrainedTokenizer

LONGEST_TEXT, LONGEST_PROMPT = 512, 256
TOKENS_AT_ONCE = {"cpu": 512, "cuda": 8192}
"""On a CPU, more would push the logits far out of the cache."""


class Reader:
    """A causal language model that only reads. It is saved by its name and revision."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.model = Pretrained(name, "AutoModelForCausalLM", device)
        options = PretrainedTokenizer.Options(model=name, max_length=LONGEST_TEXT)
        self.tokenizer = PretrainedTokenizer(options)

    def load(self) -> None:
        self.model.load()
        self.tokenizer.fit([])
        if self.model.new:
            raise sparring.UsageError(f"{self.model.name} is not a trained causal language model.")

    def state_dict(self) -> dict[str, Any]:
        return self.model.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.model.load_state_dict(state)
        self.tokenizer.fit([])

    def beginnings(self, samples: sparring.Samples) -> list[list[int]]:
        """What the model reads before each text: its start token, and the end of any prompt."""
        tokenizer = self.tokenizer
        return [
            [tokenizer.start, *tokenizer.ids(e or "")[-LONGEST_PROMPT:]] for e in samples.prompts
        ]

    def batches(self, read: Sequence[list[int]]) -> Iterator[tuple[NDArray[np.int64], Tensor]]:
        """Rows of similar length to read together, and their padded ids."""
        device = self.model.device
        for rows, longest in batches(np.array(list(map(len, read))), TOKENS_AT_ONCE[device.type]):
            padded = [read[row] + [0] * (longest - len(read[row])) for row in rows]
            yield rows, torch.tensor(padded, device=device)

    @torch.no_grad()
    def __call__(self, samples: sparring.Samples) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """[texts] the log-likelihood of each text's first 512 tokens, and how many those are.

        No end token is read: to such a model, a short text is the opening of a long one.
        """
        pairs = zip(samples.texts, samples.prompts, strict=True)
        own = [self.tokenizer.ids(text, bool(prompt))[:LONGEST_TEXT] for text, prompt in pairs]
        first = self.beginnings(samples)
        totals, lengths = np.zeros(len(own)), np.array(list(map(len, own)), dtype=np.int64)
        for rows, ids in self.batches(
            [a + b if b else [] for a, b in zip(first, own, strict=True)]
        ):
            starts = ids.new_tensor([[len(first[row]) - 1] for row in rows])
            places = torch.arange(ids.shape[1] - 1, device=ids.device) - starts
            inside = (places >= 0) & (places < ids.new_tensor(lengths[rows])[:, None])
            logits, _ = self.model.predict(inside, input_ids=ids[:, :-1], use_cache=False)
            chosen = logits.sub_(logits.amax(1, keepdim=True)).gather(
                1, ids[:, 1:][inside][:, None]
            )
            found = (chosen[:, 0] - logits.exp_().sum(1).log()).double()
            totals[rows] = found.new_zeros(inside.shape).masked_scatter(inside, found).sum(1).cpu()
        return totals, lengths
