"""A published model's own tokenizer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import PositiveInt

import sparring
from sparring_plugins.hf.pretrained import ModelName, load_tokenizer, plain_backend


class PretrainedTokenizer(sparring.Tokenizer):
    """The tokenizer of a transformers language model. `hf_lm` takes its own without being told."""

    class Options(sparring.Options):
        model: ModelName = "distilbert/distilgpt2"
        """A model's name on the Hugging Face hub, or a folder."""
        max_length: PositiveInt = 40
        """The most tokens in a text."""

    def fit(self, texts: Iterable[str]) -> None:
        tokenizer = load_tokenizer(self.options.model)
        if (end := tokenizer.eos_token_id) is None:
            raise sparring.UsageError(f"{self.options.model} has no end token: it does not write.")
        start = end if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        self.load_state_dict(
            {"model": tokenizer.backend_tokenizer.to_str(), "start": start, "end": end}
        )

    def state_dict(self) -> dict[str, Any]:
        return {"model": self._model, "start": self.start, "end": self.end}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._model, self.start, self.end = state["model"], state["start"], state["end"]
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

    def encode(self, text: str) -> list[int]:
        return list(self._backend.encode(text, add_special_tokens=False).ids)

    def spell(self, ids: Iterable[int]) -> list[str]:
        return [self._backend.id_to_token(i) for i in ids if i not in self.special]
