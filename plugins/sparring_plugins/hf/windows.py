"""Reads texts of any length with a model whose window is fixed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

import sparring
from sparring_plugins.hf.chat_template import ChatTemplate, Conversation, template_of
from sparring_plugins.hf.pretrained import Pretrained, load_tokenizer, plain_backend

LONGEST_USUAL_WINDOW = 512
TOKENS_AT_ONCE = 4096
Inputs = dict[str, Tensor]


class Pair(NamedTuple):
    """What goes before a text, plainly and as a chat."""

    text: str
    conversation: Conversation
    keep_end: bool = False
    """Whether it loses its beginning if it is too long, as a conversation should."""


def _frame(tokenizer: Any) -> list[str] | None:
    """What goes before, between and after a pair, where the tokenizer has no template for pairs."""
    backend = tokenizer.backend_tokenizer
    parts = [backend.encode(word, add_special_tokens=False) for word in ("a", "b")]
    added = "".join(map(str, backend.post_process(*parts).special_tokens_mask))
    if "1" in added.strip("1"):
        return None
    return [tokenizer.decode(backend.encode("").ids[:1]), tokenizer.sep_token or "\n\n", ""]


class Windows:
    """Cuts a long text into consecutive windows, and averages over them by their tokens."""

    def fit(self, name: str, model: Pretrained, window: int | None) -> None:
        tokenizer, config = load_tokenizer(name), model.network.config.get_text_config()
        positions = getattr(config, "max_position_embeddings", -1)  # XLNet has no limit
        limit = min(tokenizer.model_max_length, positions if positions > 0 else 10**9)
        if window and window > limit:
            raise sparring.UsageError(f"{name} reads at most {limit} tokens: lower `window`.")
        pads = (
            getattr(config, "pad_token_id", None),
            tokenizer.pad_token_id,
            tokenizer.eos_token_id,
            0,
        )
        self.load_state_dict(
            {
                "tokenizer": tokenizer.backend_tokenizer.to_str(),
                "window": window or min(limit, LONGEST_USUAL_WINDOW),
                "pad": next(each for each in pads if each is not None and each < model.embeddings),
                "frame": _frame(tokenizer),
                "chat": template_of(tokenizer),
                # A head that reads the last position, as XLNet's does, must not find padding there.
                "left": getattr(config, "summary_type", None) == "last",
                "types": "token_type_ids" in tokenizer.model_input_names
                or config.model_type == "xlnet",
            }
        )

    def state_dict(self) -> dict[str, Any]:
        return self.settings

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.settings = dict(state)
        self.backend = plain_backend(state["tokenizer"])
        self.backend.encode_special_tokens = False  # those of the frame are meant as such
        frame = (
            self.backend.encode(each, add_special_tokens=False) for each in state.get("frame") or ()
        )
        self.frame = [each.ids for each in frame]
        self.backend.encode_special_tokens = True
        self.chat = state.get("chat") and ChatTemplate(state["chat"], state["tokenizer"])

    def average(
        self,
        read: Callable[[Inputs], Tensor],
        texts: Sequence[str],
        pairs: Sequence[Pair | None],
        first_only: bool,
        device: torch.device,
    ) -> Tensor:
        """[texts, width] the mean of what `read` gives for each window of each text."""
        windows = [
            (owner, *window)
            for owner, (text, pair) in enumerate(zip(texts, pairs, strict=True))
            for window in self._cut(text, pair)[: 1 if first_only else None]
        ]
        windows.sort(key=lambda each: -len(each[2]))
        outputs, start = [], 0
        while start < len(windows):
            batch = windows[start : start + max(TOKENS_AT_ONCE // len(windows[start][2]), 1)]
            outputs.append(read({k: v.to(device) for k, v in self._padded(batch).items()}).float())
            start += len(batch)
        owners = torch.tensor([each[0] for each in windows], device=device)
        weights = torch.tensor([float(each[1]) for each in windows], device=device)[:, None]
        found = torch.cat(outputs) * weights
        totals = found.new_zeros(len(texts), found.shape[1]).index_add(0, owners, found)
        return totals / weights.new_zeros(len(texts), 1).index_add(0, owners, weights)

    def _cut(self, text: str, pair: Pair | None) -> list[tuple[int, list[int], list[int]]]:
        """For each window: how many of the text's tokens it has, its ids and their types."""
        backend, window = self.backend, self.settings["window"]
        own = backend.encode(text, add_special_tokens=False)
        lead = None if pair is None else backend.encode(pair.text, add_special_tokens=False)
        if lead is not None:
            lead.truncate(window // 2, direction="left" if pair and pair.keep_end else "right")
        # The special tokens are placed once, around the whole text, and each window keeps them.
        if pair is not None and lead is not None and self.frame:
            opening, closing = [*self.frame[0], *lead.ids, *self.frame[1]], self.frame[2]
            if self.chat:
                opening, closing = self.chat.around(pair.conversation)
                opening = opening[-max(window // 2, window - len(own) - len(closing)) :]
            ids = [*opening, *own.ids, *closing]
            types, inside = [0] * len(ids), list(range(len(opening), len(opening) + len(own)))
        else:
            whole = backend.post_process(own) if lead is None else backend.post_process(lead, own)
            ids, types, sequence = whole.ids, whole.type_ids, int(lead is not None)
            inside = [place for place, each in enumerate(whole.sequence_ids) if each == sequence]
        if (room := window - len(ids) + len(inside)) < 1:
            raise sparring.UsageError(f"A `window` of {window} tokens leaves no room for text.")
        if len(inside) <= room:
            return [(max(len(inside), 1), ids or [self.settings["pad"]], types or [0])]
        before, after = range(inside[0]), range(inside[-1] + 1, len(ids))
        parts = [inside[start : start + room] for start in range(0, len(inside), room)]
        kept = [[*before, *part, *after] for part in parts]
        return [
            (len(part), [ids[i] for i in places], [types[i] for i in places])
            for part, places in zip(parts, kept, strict=True)
        ]

    def _padded(self, batch: Sequence[tuple[int, int, list[int], list[int]]]) -> Inputs:
        width, settings = len(batch[0][2]), self.settings

        def pad(rows: list[list[int]], value: int) -> Tensor:
            gaps = [(row, [value] * (width - len(row))) for row in rows]
            return torch.tensor([gap + row if settings["left"] else row + gap for row, gap in gaps])

        inputs = {
            "input_ids": pad([each[2] for each in batch], settings["pad"]),
            "attention_mask": pad([[1] * len(each[2]) for each in batch], 0),
        }
        types = {"token_type_ids": pad([each[3] for each in batch], 0)}
        return inputs | types if settings["types"] else inputs
