"""An n-gram model as sparse trainable logits with back-off.

Every context that was seen has a softmax over the tokens that followed it and one more entry,
the escape, which defers to the context one token shorter. The empty context has every token
and no escape. Sampling and scoring read the same tables.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor


def _find(keys: Tensor, wanted: Tensor) -> Tensor:
    """Where each of `wanted` is among the sorted `keys`, or -1."""
    places = torch.searchsorted(keys, wanted.contiguous()).clamp_(max=len(keys) - 1)
    return places.where(keys.take(places) == wanted, -1)


@dataclass(frozen=True)
class Level:
    """The contexts of one length. `base` exceeds every token id, and `base - 1` is the escape."""

    base: int
    contexts: Tensor
    """Sorted: (the shorter context's number) * base + (the token before it)."""
    entries: Tensor
    """Sorted: (the context's number) * base + (the next token or the escape)."""
    logits: Tensor

    def log_probs(self, temperature: float) -> Tensor:
        """Each entry's log-probability within its context."""
        owner, logits = self.entries // self.base, self.logits.double() / temperature
        empty = logits.new_zeros(len(self.contexts))
        logits = (
            logits
            - empty.scatter_reduce(0, owner, logits.detach(), "amax", include_self=False)[owner]
        )
        return logits - empty.index_add(0, owner, logits.exp()).log().index_select(0, owner)


def estimate(
    ngrams: Tensor, counts: Tensor, outputs: int, base: int, discount: float
) -> list[Level]:
    """Interpolated Kneser-Ney levels, shortest context first, from distinct n-grams and counts.

    `ngrams` is [n-grams, order + 1], oldest token first.
    """
    order, tokens = ngrams.shape[1] - 1, ngrams[:, -1]
    numbers, contexts = [torch.zeros_like(tokens)], [tokens.new_zeros(1)]
    for length in range(1, order + 1):
        keys, number = (numbers[-1] * base + ngrams[:, order - length]).unique(return_inverse=True)
        contexts.append(keys)
        numbers.append(number)
    levels = []
    weights = counts.double()
    for length in range(order, 0, -1):
        entries, entry = (numbers[length] * base + tokens).unique(return_inverse=True)
        seen = weights.new_zeros(len(entries)).index_add_(0, entry, weights)
        kinds = (entries // base).bincount()
        escapes = torch.arange(len(kinds)) * base + base - 1
        entries, place = torch.cat([entries, escapes]).sort()
        masses = torch.cat([seen.round() - discount, discount * kinds])[place]
        levels.append(Level(base, contexts[length], entries, masses.log().float()))
        # A shorter context counts the different longer ones that led to a token.
        weights = 1 / entry.bincount()[entry].double()
    seen = weights.new_zeros(outputs).index_add_(0, tokens, weights)
    levels.append(Level(base, contexts[0], torch.arange(outputs), (seen + discount).log().float()))
    return levels[::-1]


def _context_numbers(levels: Sequence[Level], history: Tensor) -> list[Tensor]:
    """For each level, the number of each row's context there, or -1 if it was never seen."""
    numbers = [torch.zeros_like(history[:, 0])]
    for length, level in enumerate(levels[1:], start=1):
        numbers.append(_find(level.contexts, numbers[-1] * level.base + history[:, -length]))
    return numbers


def score(levels: Sequence[Level], history: Tensor, tokens: Tensor, temperature: float) -> Tensor:
    """[rows] the log-probability of each token after its [rows, order] history."""
    total = levels[0].log_probs(temperature).index_select(0, tokens)
    for level, number in list(zip(levels, _context_numbers(levels, history), strict=True))[1:]:
        table = level.log_probs(temperature)
        escape = _find(level.entries, number * level.base + level.base - 1)
        entry = _find(level.entries, number * level.base + tokens)
        total = total + table.index_select(0, escape.clamp(min=0)) * (escape >= 0)
        total = torch.logaddexp(total, table.index_select(0, entry.clamp(min=0))).where(
            entry >= 0, total
        )
    return total.float()


class BackoffSampler:
    """Draws next tokens by a binary search in each level's cumulative probabilities."""

    def __init__(self, levels: Sequence[Level], temperature: float) -> None:
        self.levels = levels
        self.masses = [level.log_probs(temperature).detach().exp() for level in levels]
        self.cumulative = [each.cumsum(0) for each in self.masses]
        self.tokens = [(e.entries + 1) % e.base - 1 for e in levels]
        """Each entry's token, or -1 for the escape."""
        self.spans = []
        """Each context's first entry and its last, which is the escape."""
        for level in levels:
            firsts = torch.arange(len(level.contexts) + 1, device=level.entries.device) * level.base
            bounds = torch.searchsorted(level.entries, firsts)
            self.spans.append((bounds[:-1], bounds[1:] - 1))

    def chances(self, history: Tensor) -> Tensor:
        """[rows, outputs] the probabilities with which it draws."""
        found = self.masses[0].float().repeat(len(history), 1)
        numbers = _context_numbers(self.levels, history)
        for tokens, masses, spans, number in list(
            zip(self.tokens, self.masses, self.spans, numbers, strict=True)
        )[1:]:
            seen = (number >= 0).nonzero()[:, 0]
            first, escape = (each[number[seen]] for each in spans)
            found[seen] *= masses[escape, None].float()
            counts = escape - first
            entries = torch.arange(int(counts.sum()), device=found.device)
            entries += (escape - counts.cumsum(0)).repeat_interleave(counts)
            places = seen.repeat_interleave(counts), tokens[entries]
            found[places] += masses[entries].float()
        return found

    def __call__(self, history: Tensor, generator: torch.Generator) -> Tensor:
        shape = (len(self.levels), len(history))
        uniform = torch.rand(shape, generator=generator, device=history.device, dtype=torch.float64)
        with torch.inference_mode():  # most batches are small, so each operation's overhead counts
            tokens = self._drawn(history, uniform.unbind())
        return tokens.clone()

    def _drawn(self, history: Tensor, uniform: Sequence[Tensor]) -> Tensor:
        tokens = torch.searchsorted(self.cumulative[0], uniform[0], right=True)
        tokens.clamp_(max=len(self.cumulative[0]) - 1)
        for length, number in enumerate(_context_numbers(self.levels, history)[1:], start=1):
            context, (first, last) = number.clamp(min=0), self.spans[length]
            # Each context's probabilities sum to 1, so context c spans c to c + 1.
            entry = torch.searchsorted(
                self.cumulative[length], uniform[length] + context, right=True
            )
            drawn = self.tokens[length].take(entry.clamp_(first.take(context), last.take(context)))
            tokens = drawn.where(number.minimum(drawn) >= 0, tokens)
        return tokens
