"""A published model's own tokenizer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import PositiveInt

import sparring
from sparring_plugins.hf.pretrained import ModelName, end_tokens, load_tokenizer, plain_backend

BETWEEN_DOCUMENTS = "<|endoftext|>"


class PretrainedTokenizer(sparring.Tokenizer):
    """The tokenizer of a transformers language model. `hf_lm` takes its own without being told."""

    class Options(sparring.Options):
        model: ModelName = "distilbert/distilgpt2"
        """A model's name on the Hugging Face hub, or a folder."""
        max_length: PositiveInt = 40
        """The most tokens in a text."""

    too_long = "truncate"

    def fit(self, texts: Iterable[str]) -> None:
        tokenizer = load_tokenizer(self.options.model)
        if (end := tokenizer.eos_token_id) is None:
            raise sparring.UsageError(f"{self.options.model} has no end token: it does not write.")
        ends, added = {end, *end_tokens(self.options.model)}, tokenizer("a")["input_ids"][0]
        if added in tokenizer.all_special_ids:
            start = added
        elif BETWEEN_DOCUMENTS in tokenizer.get_added_vocab():
            # A chat model's own start and end tokens mark turns, and plain text never had them.
            start = end = tokenizer.convert_tokens_to_ids(BETWEEN_DOCUMENTS)
        else:
            start = end if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        state = {"model": tokenizer.backend_tokenizer.to_str(), "start": start, "end": end}
        self.load_state_dict(state | {"ends": sorted(ends | {end})})

    def state_dict(self) -> dict[str, Any]:
        return {"model": self._model, "start": self.start, "end": self.end, "ends": self.ends}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._model, self.start, self.end = state["model"], state["start"], state["end"]
        self.ends: list[int] = state.get("ends", [self.end])
        """Every token with which the model ends a text. `end` stands for them all."""
        self._backend = plain_backend(self._model)
        self.size = self.outputs = self._backend.get_vocab_size()
        self.max_length = self.options.max_length
        added = self._backend.get_added_tokens_decoder()
        self.special = {number for number, token in added.items() if token.special}

    def split(self, text: str) -> list[str]:
        return list(self._backend.encode(text, add_special_tokens=False).tokens)

    def join(self, tokens: Sequence[str]) -> str:
        return str(
            self._backend.decode([self._backend.token_to_id(each) for each in tokens if each])
        )

    def opening(self, prompt: str) -> tuple[list[str], list[int]]:
        """A space belongs to the word after it, so one alone would be followed by half a word."""
        return super().opening(prompt.rstrip(" "))

    def encode(self, text: str) -> list[int]:
        return list(self._backend.encode(text, add_special_tokens=False).ids)

    def spell(self, ids: Iterable[int]) -> list[str]:
        return [self._backend.id_to_token(i) for i in ids if i not in self.special]
