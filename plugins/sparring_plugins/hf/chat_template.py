"""A conversation as a chat model was trained to read it."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import sparring
from sparring_plugins.hf.pretrained import plain_backend
from sparring_plugins.text.markers import defused

Conversation = Sequence[Mapping[str, str]]
RESPONSE = "@RESPONSE@"
TODAY = date(2025, 1, 1)
"""For a template that tells the date, since a run must give the same result on any day."""


def template_of(tokenizer: Any) -> dict[str, Any] | None:
    """What `ChatTemplate` takes, as plain data, if a library tokenizer has a template."""
    if not tokenizer.chat_template:
        return None
    return {"template": tokenizer.get_chat_template(), "names": dict(tokenizer.special_tokens_map)}


class ChatTemplate:
    """The library renders it, in Jinja's sandbox. A special token in a message stays text."""

    def __init__(self, template: Mapping[str, Any], tokenizer: str) -> None:
        self.template, self.backend = template, plain_backend(tokenizer)
        self.backend.encode_special_tokens = False
        added = self.backend.get_added_tokens_decoder().values()
        self.special = re.compile(
            "|".join(re.escape(e.content) for e in added if e.special) or "$^"
        )

    def prompt(self, conversation: Conversation) -> list[int]:
        """The ids after which the model writes its response."""
        return self._ids(self._rendered(conversation, add_generation_prompt=True))

    def around(self, conversation: Conversation) -> tuple[list[int], list[int]]:
        """The ids before a response and after it, as a reward model reads them."""
        whole = self._rendered([*conversation, {"role": "assistant", "content": RESPONSE}])
        before, _, after = whole.rpartition(RESPONSE)
        return self._ids(before), self._ids(after)

    def _ids(self, text: str) -> list[int]:
        return list(self.backend.encode(text, add_special_tokens=False).ids)

    def _rendered(self, conversation: Conversation, **more: Any) -> str:
        from jinja2 import TemplateError
        from transformers.utils.chat_template_utils import render_jinja_template

        chat = [
            {**each, "content": defused(each["content"], self.special)} for each in conversation
        ]
        try:
            rendered = render_jinja_template(
                [chat or [{"role": "user", "content": ""}]],
                chat_template=self.template["template"],
                strftime_now=TODAY.strftime,
                **self.template["names"],
                **more,
            )
        except TemplateError as error:
            roles = ", ".join(each["role"] for each in conversation)
            raise sparring.UsageError(
                f"The model's chat template refuses a conversation of {roles}: {error}"
            ) from None
        return str(rendered[0][0])
