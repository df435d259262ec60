"""A published model's own tokenizer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import PositiveInt

import sparring
from sparring_plugins.hf.chat_template import ChatTemplate, template_of
from sparring_plugins.hf.pretrained import ModelName, end_tokens, load_tokenizer, plain_backend

BETWEEN_DOCUMENTS = "<|endoftext|>"


class PretrainedTokenizer(sparring.Tokenizer):
    """The tokenizer of a transformers language model. `hf_lm` takes its own without being told."""

    class Options(sparring.Options):
        model: ModelName = "distilbert/distilgpt2"
        """A model's name on the Hugging Face hub, or a folder."""
        max_length: PositiveInt = 40
        """The most tokens in a text."""
        max_prompt_length: PositiveInt | None = None
        """The most tokens of a prompt that are read, from its end. By default 512."""
        chat: bool | None = None
        """Whether prompts go into the model's chat template. By default, if it has one."""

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
        chat = None if self.options.chat is False else template_of(tokenizer)
        if self.options.chat and not chat:
            raise sparring.UsageError(f"{self.options.model} has no chat template.")
        self.load_state_dict(state | {"ends": sorted(ends | {end}), "chat": chat})

    def state_dict(self) -> dict[str, Any]:
        ids = {"start": self.start, "end": self.end, "ends": self.ends}
        return {"model": self._model, "chat": self._chat and self._chat.template} | ids

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._model, self.start, self.end = state["model"], state["start"], state["end"]
        self.ends: list[int] = state.get("ends", [self.end])
        """Every token with which the model ends a text. `end` stands for them all."""
        self._backend = plain_backend(self._model)
        self.size = self.outputs = self._backend.get_vocab_size()
        self.max_length = self.options.max_length
        added = self._backend.get_added_tokens_decoder()
        self.special = {number for number, token in added.items() if token.special}
        self._chat = ChatTemplate(state["chat"], self._model) if state.get("chat") else None
        # Some tokenizers put a space before a text by themselves.
        self._space = "" if self._backend.decode(self.ids("a") * 2) == "a a" else " "

    @property
    def longest_prompt(self) -> int:
        return int(self.options.max_prompt_length or 512)

    def ids(self, text: str, follows: bool = False) -> list[int]:
        """A text's ids, as a text of its own or as one that `follows` another after a space."""
        spaced = self._space + text if follows and text else text
        return list(self._backend.encode(spaced, add_special_tokens=False).ids)

    def encode_prompts(self, samples: sparring.Samples) -> list[list[int]]:
        """All that the model reads before each response, its start token included."""
        if self._chat:
            return list(map(self._chat.prompt, samples.conversations()))
        return [[self.start, *self.ids(each or "")] for each in samples.prompts]

    def decode(self, ids: Iterable[int]) -> str:
        text = super().decode(ids)
        return text.removeprefix(" ") if self.prompt_length else text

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
        return self.ids(text, follows=bool(self.prompt_length and not self._chat))

    def spell(self, ids: Iterable[int]) -> list[str]:
        return [self._backend.id_to_token(i) for i in ids if i not in self.special]
