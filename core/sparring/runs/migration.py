"""Reads the checkpoints of earlier formats as today's. Their files are never rewritten."""

import math
from typing import Any

FORMAT = 2


def upgraded(part: str, saved: Any, written_in: int) -> Any:
    if written_in > 1 or saved is None:
        return saved
    if part == "generator":
        if saved["tokenizer"]["choice"].get("too_long") == "cut":  # it meant what `truncate` does
            saved["tokenizer"]["choice"]["too_long"] = "truncate"
        count = saved.pop("sentences")
        return saved | {"wrappers": [{"use": "sentences", "count": count}] if count else []}
    if part == "population":
        return {"texts": saved[0], "groups": saved[1]}
    if part == "stage":
        return saved | {"judge": saved["judge"] | {"spare": math.inf, "measured": {}}}
    return saved
