"""Words and punctuation in any script, with their spacing kept."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import sparring
from sparring.kit import GLUE, show_layout, split_words

_ENGLISH = re.compile(r"[A-Za-z]+|[?.!,]")


class Word(sparring.VocabularyTokenizer):
    """Words and punctuation in any script. Text comes back with its spacing and line breaks.

    Chinese, Japanese, Thai and other scripts without spaces are split into characters.
    """

    class Options(sparring.VocabularyOptions):
        letters_only: bool = False
        """Keep only a to z and the marks ? . ! and the comma, as the FNet paper does."""

    saved = (*sparring.VocabularyTokenizer.saved, "layout")
    layout = True

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.layout = state.get("layout", False)  # format 1 read a line break as a space

    def split(self, text: str) -> list[str]:
        return (
            _ENGLISH.findall(text) if self.options.letters_only else split_words(text, self.layout)
        )

    def join(self, tokens: Sequence[str]) -> str:
        glued = " ".join(tokens).replace(f"{GLUE} ", GLUE).replace(f" {GLUE}", "")
        return show_layout(glued.replace(GLUE, ""))

    def plain(self, token: str) -> str:
        return token.strip(GLUE)

    def opening(self, prompt: str) -> tuple[list[str], list[int]]:
        """A last mark, such as a quote, may have no space after it: the commoner form is taken."""
        tokens, ids = super().opening(prompt)
        glued, numbers = super().opening(prompt + "a")
        if tokens and len(glued) == len(tokens) + 1 and numbers[-2] < ids[-1]:
            return glued[:-1], numbers[:-1]
        return (glued[:-1], numbers[:-1]) if len(glued) > len(tokens) + 1 else (tokens, ids)
