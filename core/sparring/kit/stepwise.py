"""Batched sampling for any generator that writes a token at a time."""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Protocol, Self, runtime_checkable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sparring.data.samples import Samples
from sparring.data.tokens import Rows, Tokens
from sparring.errors import UsageError
from sparring.interfaces.generator import Generator, Limits
from sparring.interfaces.streams import Stream
from sparring.kit.softmax import pick

ROWS_SORTED_AT_ONCE = 512
STEPS_BETWEEN_SYNCS = {"cpu": 1, "cuda": 16}
"""Setting finished rows aside saves work, but on a GPU it means waiting for the device."""


class Decoder(Protocol):
    """The state of a batch of texts that are being written, all at the same position."""

    def feed(self, ids: Tensor) -> None:
        """Append one token to each row."""

    def draw(self, generator: torch.Generator) -> Tensor:
        """[rows] a next token for each row."""

    def select(self, rows: Tensor) -> None:
        """Keep these rows, in this order. A row may be named many times."""


@runtime_checkable
class TellsChances(Protocol):
    """A decoder implements `chances` so that sampling can have `top_k` and `top_p`."""

    def chances(self) -> Tensor:
        """[rows, outputs] the probabilities with which `draw` would choose."""


class _Likeliest:
    """A decoder that draws only from another's likeliest tokens."""

    def __init__(self, inner: Decoder, limits: Limits) -> None:
        if not isinstance(inner, TellsChances):
            raise UsageError(
                "This generator's decoder has no `chances`, which top-k and top-p need."
            )
        self.feed, self.select, self.chances = inner.feed, inner.select, inner.chances
        self.limits = limits

    def draw(self, generator: torch.Generator) -> Tensor:
        chances, top_p = self.chances(), self.limits.top_p
        chances, ids = chances.topk(min(self.limits.top_k or len(chances.T), len(chances.T)))
        if top_p:
            chances *= chances.cumsum(1) - chances < top_p * chances.sum(1, keepdim=True)
        uniform = torch.rand(len(ids), 1, generator=generator, device=ids.device)
        return ids.gather(1, pick(chances, uniform))[:, 0]


class StepwiseGenerator(Generator):
    """Gets sampling, prompts and rollouts from one method, `decoder`."""

    rows_at_once: ClassVar[int] = 8192
    """The most rows that one decoder holds, which bounds its memory."""
    limits = Limits()

    @property
    def longest(self) -> float | None:
        """The most tokens that it could write, if its network is not built for `max_length`."""
        return None

    def within(self, limits: Limits) -> Self:
        other = copy.copy(self)
        other.limits = limits
        if limits.max_length and self.longest:
            other.tokenizer = copy.copy(self.tokenizer)
            other.tokenizer.max_length = int(min(limits.max_length, self.longest))
        return other

    @abstractmethod
    def decoder(self, rows: int, context: Tensor | None, temperature: float) -> Decoder:
        """A decoder of `rows` rows that have been fed nothing, not even the start token."""

    def responder(self, prompts: Samples, context: Tensor | None, temperature: float) -> Decoder:
        """As `decoder`, with a row for each of these prompts. See `reads_prompts`."""
        return self.decoder(len(prompts), context, temperature)

    def draw_context(self, count: int, rng: Stream) -> Tensor | None:
        """What each of `count` new texts is written from, such as a latent vector."""
        return None

    def prompted(self, prompts: Sequence[str]) -> Samples:
        """Prompts as the beginnings that `complete` takes. Each must leave room for more."""
        rows, limit = (
            [self.tokenizer.opening(each)[1] for each in prompts],
            self.tokenizer.max_length,
        )
        if (longest := max(map(len, rows), default=0)) >= limit:
            raise UsageError(
                f"The prompt has {longest} tokens, and this generator's texts have at most "
                f"{limit}. Shorten it to leave room for more."
            )
        return Samples(tokens=Tokens.of(self.tokenizer, rows))

    def sample(
        self, count: int, rng: Stream, *, temperature: float = 1.0, prompt: str = ""
    ) -> Samples:
        if (tokenizer := self.tokenizer).prompt_length:
            return self.respond(self.draw_prompts(count, rng, prompt), rng, temperature=temperature)
        starts = self.prompted([prompt]).take(np.zeros(count, dtype=np.int64))
        opening, given = tokenizer.opening(prompt)
        keep = np.full(count, len(given))
        samples = self.complete(starts, range(count), keep, rng, temperature=temperature)
        if not given:
            return samples
        # The prompt's own words are put back, since decoding would lose the unknown ones.
        tokens = samples.tokens(tokenizer)
        texts = [tokenizer.join(opening + tokenizer.spell(r[len(given) :])) for r in tokens.rows()]
        return Samples(texts, tokens=tokens, context=samples.context)

    def respond(self, prompts: Samples, rng: Stream, *, temperature: float = 1.0) -> Samples:
        first: dict[str, int] = {}  # a prompt is read once, however many respond to it
        rows = [first.setdefault(str(e), row) for row, e in enumerate(prompts.conversations())]
        starts = Samples(tokens=Tokens.of(self.tokenizer, [[]] * len(rows)), **prompts.details())
        texts = self.complete(starts, rows, [0] * len(rows), rng, temperature=temperature)
        tokens = texts.tokens(self.tokenizer)
        return Samples(tokens=tokens, context=texts.context, **prompts.details())

    @torch.no_grad()
    def complete(
        self, samples: Samples, rows: Rows, keep: Rows, rng: Stream, *, temperature: float = 1.0
    ) -> Samples:
        """Write one text per entry of `rows`, from the first `keep` tokens of that sample."""
        rows, keep = np.asarray(rows, dtype=np.int64), np.asarray(keep, dtype=np.int64)
        tokens = samples.tokens(self.tokenizer).to(self.device)
        if not len(rows):
            return Samples(tokens=tokens.take(rows))
        contexts = samples.context
        if contexts is None:
            contexts = self.draw_context(len(samples), rng)
        batches, narrowed = [], self.limits.top_k or self.limits.top_p
        size = min(self.rows_at_once, ROWS_SORTED_AT_ONCE) if narrowed else self.rows_at_once
        for start in range(0, len(rows), size):
            part = slice(start, start + size)
            used, source = np.unique(rows[part], return_inverse=True)
            context = None if contexts is None else contexts[torch.from_numpy(used)]
            if self.tokenizer.prompt_length:
                decoder = self.responder(samples.take(used), context, temperature)
            else:
                decoder = self.decoder(len(used), context, temperature)
            if narrowed:
                decoder = _Likeliest(decoder, self.limits)
            batches.append(_write(decoder, tokens.take(used), source, keep[part], rng))
        return Samples(
            **samples.details(rows),
            tokens=Tokens.join(batches),
            context=None if contexts is None else contexts[torch.from_numpy(rows)],
        )


def _write(
    decoder: Decoder,
    sources: Tokens,
    source: NDArray[np.int64],
    keep: NDArray[np.int64],
    rng: Stream,
) -> Tokens:
    """Continue row `source[i]` of `sources` after `keep[i]` tokens, for every i.

    The decoder reads each source once, in its leading rows. A continuation branches off when
    its prefix has been read, so a prefix costs the same however many texts grow from it.
    """
    tokenizer, device = sources.tokenizer, sources.ids.device
    limit, end, last_branch = tokenizer.max_length, tokenizer.end, int(keep.max())
    sync_every = STEPS_BETWEEN_SYNCS[device.type]

    order = np.argsort(keep, kind="stable")
    bounds = np.searchsorted(keep[order], np.arange(last_branch + 2)).tolist()
    branches, parents, given = (torch.from_numpy(a).to(device) for a in (order, source, keep))
    positions = torch.arange(limit, device=device)
    read = torch.nn.functional.pad(sources.ids, (0, limit - sources.ids.shape[1]))
    ids = read[parents].masked_fill_(positions >= given[:, None], tokenizer.filler)

    leading = len(sources)  # decoder rows that still follow a source
    writing = branches[:0]  # for each other decoder row, its row in `ids`
    latest = torch.full((leading,), tokenizer.start, device=device)
    for position in range(limit):
        decoder.feed(latest)
        if position <= last_branch:
            new = branches[bounds[position] : bounds[position + 1]]
            stay = torch.arange(len(latest), device=device)
            if position == last_branch:
                stay, leading = stay[leading:], 0
            decoder.select(torch.cat([stay, parents[new]]))
            writing = torch.cat([writing, new])
        latest = decoder.draw(rng.torch(device))
        ids[writing, position] = latest[leading:]
        if leading:
            latest[:leading] = read[:leading, position]
        if end is not None and (position + 1) % sync_every == 0:
            recent = ids[:, position + 1 - sync_every : position + 1].index_select(0, writing)
            open_rows = (recent != end).all(1)
            stay = torch.cat([open_rows.new_ones(leading), open_rows]).nonzero()[:, 0]
            if not len(stay):
                break
            if len(stay) < len(latest):
                decoder.select(stay)
                writing, latest = writing[stay[leading:] - leading], latest[stay]

    over = torch.zeros_like(ids, dtype=torch.bool) if end is None else (ids == end).cumsum(1) > 0
    ids.masked_fill_(over, tokenizer.filler)
    tokens = Tokens(tokenizer, ids, (~over).sum(1), over[:, -1], given)
    return tokens.take(range(len(tokens)))
