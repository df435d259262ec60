"""A model behind an endpoint as a generator."""

import copy
from typing import Any, Self

from pydantic import NonNegativeInt

import sparring
from sparring_plugins.chat.client import Client, Messages
from sparring_plugins.chat.quoting import quoted
from sparring_plugins.chat.writing import WriterOptions, written

EXAMPLES_KEPT = 200
ONLY_THE_TEXT = "Reply with the text alone, with no tags or comments."


class ChatGenerator(sparring.Generator):
    """A model behind an OpenAI-compatible endpoint. It does not learn: it starts a search.

    It responds to the prompt if there is one, and otherwise follows `instruction` and `examples`.
    Once `max_calls` is spent, its texts are empty.
    """

    class Options(WriterOptions):
        instruction: str | None = None
        """What to write. With a prompt, this is the system message."""
        examples: NonNegativeInt | None = None
        """How many training texts each request shows, which the run folder then holds too. By
        default five, and none with an instruction or a prompt."""

    options: Options
    saved = ("examples",)
    reads_prompts = is_paid = True
    needs_texts = False

    @classmethod
    def fetch(cls, options: Options) -> None:
        Client(options).require_address()

    def setup(self) -> None:
        self.client = Client(self.options)
        usual = 0 if self.options.instruction or self.tokenizer.prompt_length else 5
        self.shown = usual if self.options.examples is None else self.options.examples

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        texts = data.whole("train").draw(EXAMPLES_KEPT if self.shown else 0, rng.numpy).texts
        self.examples = list(filter(None, texts))

    def unchanging(self) -> list[Any]:
        return [*super().unchanging(), self.client]

    def within(self, limits: sparring.Limits) -> Self:
        other, asked = copy.copy(self), {"top_k": limits.top_k, "top_p": limits.top_p}
        request = self.options.request | {key: value for key, value in asked.items() if value}
        other.client = Client(self.options.model_copy(update={"request": request}))
        return other

    def sample(
        self, count: int, rng: sparring.Stream, *, temperature: float = 1.0, prompt: str = ""
    ) -> sparring.Samples:
        prompted = prompt or self.corpus_prompts
        asked = (
            self.draw_prompts(count, rng, prompt) if prompted else sparring.Samples([""] * count)
        )
        return self.respond(asked, rng, temperature=temperature)

    def respond(
        self, prompts: sparring.Samples, rng: sparring.Stream, *, temperature: float = 1.0
    ) -> sparring.Samples:
        requests = [self._request(each, rng) for each in prompts.conversations()]
        texts = written(self.client, self.account, requests, rng, round(temperature, 4))
        if unsent := texts.count(None):
            self.account.add("texts_left_empty_by_max_calls", unsent)
        return sparring.Samples([each or "" for each in texts], **prompts.details())

    def _request(self, conversation: Messages, rng: sparring.Stream) -> Messages:
        chosen = rng.python.sample(self.examples, min(self.shown, len(self.examples)))
        parts = [self.options.instruction] if self.options.instruction else []
        if chosen:
            parts += [*(quoted("example", each) for each in chosen), "Write a new text like these."]
        if not conversation:
            return [{"role": "user", "content": "\n\n".join([*parts, ONLY_THE_TEXT])}]
        system = [{"role": "system", "content": "\n\n".join(parts)}] if parts else []
        return [*system, *conversation]
