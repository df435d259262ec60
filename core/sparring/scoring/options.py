"""The keys that any critic takes to say how it is asked, and how its scores count."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from sparring.interfaces.options import Options


class ScorerOptions(Options):
    held_out: bool = False
    """Report its scores, but keep them out of the fitness."""
    lower_is_better: bool = False
    """Pursue low scores. They are still reported as the critic gives them."""
    at_least: float | None = None
    """A text with a lower score never wins, whatever its other scores."""
    at_most: float | None = None
    """A text with a higher score never wins, whatever its other scores."""
    max_calls: Annotated[int, Field(ge=10)] | None = None
    """The most texts that it is sent in the whole run, for any purpose. The run plans within it."""
    concurrency: PositiveInt | None = None
    """How many requests may be under way at once. By default, as many as the critic asks for."""
    retries: NonNegativeInt = 6
    """How often a text is tried again after an exception, with waits that double from 0.1 s."""
    on_error: Literal["stop", "unscorable"] = "stop"
    """What a NaN, or an exception that outlasts the retries, does: end the run, or leave that
    text without a score."""

    @property
    def limited(self) -> bool:
        return self.at_least is not None or self.at_most is not None

    @model_validator(mode="after")
    def _limits_can_hold(self) -> Self:
        if self.held_out and self.limited:
            raise ValueError(
                "a held-out critic has no say, so it can set no limit. For a limit alone, give it "
                "a weight of 0 instead"
            )
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most, so no text could win")
        return self
