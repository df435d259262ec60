"""Data sources: where real texts come from."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from pydantic import Field

from sparring.data.corpus import Corpus
from sparring.data.examples import Example
from sparring.interfaces.component import Component
from sparring.interfaces.options import Options

Share = Annotated[float, Field(ge=0, lt=1)]
"""The type of an option that is a share of the texts."""


Language = Annotated[str, Field(pattern=r"^[a-z]{2,3}(-[a-zA-Z]+)?$")]
"""The type of an option that is a language's code."""


class SplitOptions(Options):
    """How a corpus is divided."""

    split_seed: int = 0
    """Decides which texts are held out. The recipe's `seed` does not."""
    valid: Share | None = None
    """The share of texts for validation. By default a tenth, at most 5,000."""
    test: Share | None = None
    """The share of texts for the test figures. By default a tenth, at most 5,000."""
    language: Language = "en"
    """The texts' language, such as `de`, which decides where sentences end."""


class DataSource(Component, ABC):
    """Gives a corpus. Most sources only `read`, and leave the splitting to `load`."""

    Options: ClassVar[Any] = SplitOptions

    def __init__(self, options: Any = None) -> None:
        super().__init__(options)
        self.dropped: Counter[str] = Counter()
        """Rows that `read` left out, by reason. The run reports them."""
        self.notes: list[str] = []
        """Anything else that the user should know about how the data was read."""
        self.language: str = getattr(self.options, "language", "en")

    @abstractmethod
    def read(self) -> Sequence[Example]:
        """The texts, in their own order."""

    def load(self) -> Corpus:
        """The texts in their splits."""
        examples = self.read()
        split = self.options if isinstance(self.options, SplitOptions) else SplitOptions()
        return Corpus.divide(
            examples,
            seed=split.split_seed,
            valid=split.valid,
            test=split.test,
            dropped=self.dropped,
        )

    @classmethod
    def has_labels(cls, options: Any) -> bool:
        """False if its texts are sure to have no labels, which lets `check` refuse a grader."""
        return True

    @classmethod
    def has_texts(cls, options: Any) -> bool:
        """False if it gives only prompts, each with an empty text."""
        return True

    @classmethod
    def fixed_tokenizer(cls, options: Any) -> dict[str, Any] | None:
        """The tokenizer that this corpus must be read with, as a recipe would give it, if any."""
        return None
