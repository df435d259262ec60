"""A pretrained model's advice on each token that a small generator could write next."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

import sparring
from sparring.kit import product
from sparring_plugins.critics.reader import LONGEST_TEXT, Reader

NUMBERS_TO_FIT_ON = 40_000_000
"""Positions times the vocabulary: some thousands of positions, in a few hundred megabytes."""
GENERATOR_ALONE = (1.0, 0.0, 0.0, 0.0, 0.0)
"""The weights of a token's log-probability under the generator and under the model, the logarithm
of its mean probability under the model, its mean logarithm, and its log-frequency in the corpus."""
TOWARDS_THE_MODEL = (-1 / 3, 1.0, -1 / 2, 0.0, 0.0)
"""What the model likes in this place, beyond what it likes anywhere and the generator does."""
UNLIKELY, MOST_BELOW, CUT = -6.5, 3.0, 3.0
"""A token loses `CUT` times the lean for each nat that it is below `UNLIKELY`, up to `MOST_BELOW`.
Most nonsense begins with such a token, and cutting them costs less variety than a temperature."""
LEANS = np.linspace(0, 0.5, 11).tolist()


class Adviser:
    """Mixes the model's and the generator's predictions, with weights fitted on real texts.

    The model judges a token by the first of its own pieces that spell it. It has no opinion on
    how a text begins or where it ends, so those chances stay the generator's.
    """

    def __init__(self, reader: Reader, generator: Any) -> None:
        self.reader, self.generator, self.device = reader, generator, reader.model.device
        self.weights, self.usual = torch.tensor(GENERATOR_ALONE), torch.zeros(3, 1)
        self.figures: dict[str, float] = {}

    def fit(self, data: sparring.Dataset, spend: float, rng: sparring.Stream) -> None:
        """Find the best mix. Then lean further, for up to `spend` of what the mix gained."""
        tokenizer = self.generator.tokenizer
        texts, train = data.encoded("valid"), data.encoded("train").tokens(tokenizer)
        size = float(texts.tokens(tokenizer).steps.double().mean()) * tokenizer.outputs
        texts = texts.draw(max(int(NUMBERS_TO_FIT_ON / size), 1), rng.numpy)
        tokens = replace(texts.tokens(tokenizer), given=torch.ones(len(texts), dtype=torch.int64))
        own, theirs = self._predictions(texts, tokens)
        targets = tokens.ids[tokens.predicted].to(self.device)
        counts = train.ids[train.predicted].bincount(minlength=tokenizer.outputs).to(own) + 1
        means = theirs.logsumexp(0) - np.log(len(theirs)), theirs.mean(0)
        self.usual = torch.stack([*means, (counts / counts.sum()).log()])

        def loss(weights: Tensor, lean: float = 0) -> Tensor:
            return F.cross_entropy(self._mix(weights, lean, own, theirs), targets)

        alone = own.new_tensor(GENERATOR_ALONE)
        weights = alone.clone().requires_grad_()
        optimiser = torch.optim.LBFGS([weights], max_iter=12, line_search_fn="strong_wolfe")

        def attempt() -> Tensor:
            optimiser.zero_grad()
            found = loss(weights) + (weights - alone).square().sum() / len(targets)
            found.backward()
            return found.detach()

        optimiser.step(attempt)
        self.weights = weights.detach()
        before, losses = float(loss(alone)), [float(loss(self.weights, x)) for x in LEANS]
        most = losses[0] + spend * max(before - losses[0], 0)
        lean = float(np.interp(most, np.maximum.accumulate(losses), LEANS))
        self.figures = {"generator_nll": before, "mixed_nll": losses[0], "lean": lean}

    def __call__(self, samples: sparring.Samples, tokens: sparring.Tokens) -> Tensor:
        own, theirs = self._predictions(samples, tokens)
        mixed = self._mix(self.weights.to(own), self.figures["lean"], own, theirs)
        if (end := self.generator.tokenizer.end) is not None:
            mixed[:, end] = -1e30
        advice = mixed.log_softmax(1).sub_(own)
        if end is not None:
            advice += own[:, end, None].expm1().neg().clamp(min=1e-12).log()
            advice[:, end] = 0
        first = tokens.predicted.nonzero()[:, 1:].to(self.device) == 0
        return advice.masked_fill_(first, 0)

    def state_dict(self) -> dict[str, Any]:
        return {"weights": self.weights, "usual": self.usual, "figures": self.figures}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.weights, self.usual, self.figures = state["weights"], state["usual"], state["figures"]

    def _mix(self, weights: Tensor, lean: float, own: Tensor, theirs: Tensor) -> Tensor:
        """[positions, outputs] logits."""
        weights = weights + lean * own.new_tensor(TOWARDS_THE_MODEL)
        usual = weights[2:] @ self.usual.to(own)
        mixed = usual.addcmul(own, weights[0]).addcmul_(theirs, weights[1])
        if not lean:
            return mixed
        below = mixed.log_softmax(1).sub_(UNLIKELY).clamp_(-MOST_BELOW, 0)
        return mixed.add_(below, alpha=CUT * lean)

    @torch.no_grad()
    def _predictions(
        self, samples: sparring.Samples, tokens: sparring.Tokens
    ) -> tuple[Tensor, Tensor]:
        """[positions, outputs] log-probabilities, of the generator and of the model."""
        tokens = replace(tokens, tokenizer=self.generator.tokenizer).to(self.device)
        texts = [[self._pieces[token] for token in row] for row in tokens.rows()]
        first = self.reader.beginnings(samples)
        read = [[*a, *chain(*b)][:LONGEST_TEXT] for a, b in zip(first, texts, strict=True)]
        states: dict[int, Tensor] = {}
        for rows, ids in self.reader.batches(read):
            output = self._body(input_ids=ids, use_cache=False)
            for row, each in zip(rows.tolist(), output.last_hidden_state, strict=True):
                ends = accumulate(map(len, texts[row]), initial=len(first[row]) - 1)
                wanted = ids.new_tensor(list(ends))[tokens.predicted[row].nonzero()[:, 0]]
                states[row] = each[wanted.clamp(max=len(each) - 1)]
        logits = product(torch.cat([states[row] for row in range(len(read))]).float(), self._head)
        own = self.generator.next_tokens(sparring.Samples(tokens=tokens, **samples.details()))
        return own, logits.log_softmax(1)

    @cached_property
    def _pieces(self) -> list[list[int]]:
        """The model's ids for each of the generator's tokens, as it is spelled after a word."""
        tokenizer, theirs = self.generator.tokenizer, self.reader.tokenizer
        word = next((i for i in range(tokenizer.outputs) if tokenizer.decode([i]).isalpha()), 0)
        skip, blank = len(tokenizer.decode([word])), theirs.encode("\n") or [theirs.start]
        return [
            theirs.encode(tokenizer.decode([word, token])[skip:]) or blank
            for token in range(tokenizer.size)
        ]

    @cached_property
    def _head(self) -> Tensor:
        firsts = [each[0] for each in self._pieces[: self.generator.tokenizer.outputs]]
        weight: Tensor = self.reader.model.network.get_output_embeddings().weight
        return weight.detach()[firsts]

    @cached_property
    def _body(self) -> Any:
        """Advice needs little precision, and half of it is twice as fast where a CPU has it."""
        body = self.reader.model.network.base_model
        halves = self.device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
        return copy.deepcopy(body).bfloat16() if halves else body
