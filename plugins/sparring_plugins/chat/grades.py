"""Reads a judge's score from its reply."""

import re

Scale = tuple[float, float]
_NUMBER = r"[-−]?\d+(?:\.\d+)?"
_GRADE = rf"({_NUMBER})(?!\.?\d|,\d|\s*(?:-|–|to|or)\s*\d)(?:\s*(?:/|out of)\s*({_NUMBER}))?"
_DRESS = r"""[\s*_`"'\[\]]*"""
_LABELLED = re.compile(rf"\b(?:score|rating|grade){_DRESS}(?:[:=]|is\b|of\b){_DRESS}{_GRADE}", re.I)
_OTHERS = re.compile(rf"\[\[{_GRADE}\]\]"), re.compile(rf"({_NUMBER})\s*(?:/|out of)\s*({_NUMBER})")
_ALONE = re.compile(
    rf"{_DRESS}(?:(?:final )?score{_DRESS}:{_DRESS})?{_GRADE}{_DRESS}\.?{_DRESS}", re.I
)
_RANGE = re.compile(
    rf"\b(?:from|between|scale(?: of)?)\s+({_NUMBER})(?:\s*\([^)]*\))?"
    rf"\s*(?:-|–|to|and)\s*({_NUMBER})",
    re.I,
)


def scale_in(rubric: str) -> Scale | None:
    """The range that a rubric names, as in "from 1 to 5", if it names just one."""
    found = {(_value(low), _value(high)) for low, high in _RANGE.findall(rubric)}
    return found.pop() if len(found) == 1 and min(found)[0] < min(found)[1] else None


def score_in(reply: str, scale: Scale | None) -> float | None:
    """The score on the last line, or else the only one that the reply gives anywhere."""
    lines = reply.strip().splitlines() or [""]
    last = _ALONE.fullmatch(lines[-1])
    found = [last.groups("")] if last else _LABELLED.findall(reply)
    for pattern in _OTHERS:
        found = found or pattern.findall(reply)
    if not found and (first := _ALONE.fullmatch(lines[0])):
        found = [first.groups("")]
    if len(scores := {_value(score) for score, _ in found}) != 1:
        return None
    score = scores.pop()
    if scale is None:
        return score
    on_scale = all(_value(top) == scale[1] for _, top in found if top)
    return score if on_scale and scale[0] <= score <= scale[1] else None


def _value(number: str) -> float:
    return float(number.replace("−", "-"))
