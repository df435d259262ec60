"""Checks the arguments of the Python API against their annotations."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, get_type_hints

from sparring.errors import UsageError, suggest

P = ParamSpec("P")
T = TypeVar("T")


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """A wrong argument raises `UsageError`, with its name. None is changed or used up."""
    signature, name = inspect.signature(function), function.__name__

    @functools.cache
    def validator(argument: str) -> Any:
        from pydantic import ConfigDict, TypeAdapter

        kind = get_type_hints(function, include_extras=True).get(argument, Any)
        return TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True, strict=True))

    @functools.wraps(function)
    def wrapper(*by_place: P.args, **by_name: P.kwargs) -> T:
        names = [each for each in signature.parameters if each != "self"]
        try:
            given = signature.bind(*by_place, **by_name).arguments
        except TypeError as error:
            unknown = [each for each in by_name if each not in names]
            advice = suggest(unknown[0], names) if unknown else f"It takes: {', '.join(names)}."
            raise UsageError(f"{name}() {error}. {advice}") from None
        for argument in given.keys() & names:
            value = given[argument]
            try:  # numpy's numbers and arrays are as good as Python's
                validator(argument).validate_python(getattr(value, "tolist", lambda v=value: v)())
            except ValueError as error:
                wanted = error.errors()[0]["msg"].removeprefix("Input ")  # type: ignore[attr-defined]
                raise UsageError(f"`{argument}` of {name}() {wanted}, not {value!r:.80}.") from None
        return function(*by_place, **by_name)

    return wrapper
