"""How likely a pretrained language model finds texts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import sparring
from sparring_plugins.hf.pretrained import Pretrained
from sparring_plugins.tokenizers.pretrained import PretrainedTokenizer

LONGEST_TEXT = 512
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

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """[texts] the log-likelihood of each text's first 512 tokens, and how many those are.

        No end token is read: to such a model, a short text is the opening of a long one.
        """
        device, tokens = self.model.device, sparring.Samples(texts).tokens(self.tokenizer)
        totals, lengths = np.zeros(len(texts)), tokens.lengths.numpy()
        for rows, longest in batches(lengths, device):
            batch = tokens.take(rows).to(device)
            previous, ids = batch.previous[:, :longest], batch.ids[:, :longest, None]
            logits = self.model.network(input_ids=previous, use_cache=False).logits
            chosen = logits.sub_(logits.amax(2, keepdim=True)).gather(2, ids)[:, :, 0]
            found = chosen - logits.exp_().sum(2).log()
            inside = torch.arange(longest, device=device) < batch.lengths[:, None]
            totals[rows] = (found * inside).double().sum(1).cpu().numpy()
        return totals, lengths


def batches(
    lengths: NDArray[np.int64], device: torch.device
) -> Iterator[tuple[NDArray[np.int64], int]]:
    """Rows of similar length to read together, and their longest. Empty ones are left out."""
    order = np.argsort(-lengths, kind="stable")
    while len(order) and (longest := int(lengths[order[0]])):
        rows, order = np.split(order, [max(TOKENS_AT_ONCE[device.type] // longest, 1)])
        yield rows, longest
