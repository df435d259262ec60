"""Reads a judge's score from its reply."""

import re

Scale = tuple[float, float]
_NUMBER = r"(?:(?<![\w.])[-−])?\d+(?:\.\d+)?"
_GRADE = rf"({_NUMBER})(?!\.?\d|,\d|\s*(?:-|–|to|or)\s*\d)(?:\s*(?:/|out of)\s*({_NUMBER}))?"
_DRESS = r"""[\s*_`"'\[\]]*"""
_LABEL = rf"\b(?:score|rating|grade){_DRESS}(?:[:=]|is\b|of\b){_DRESS}"
_AT_THE_END = re.compile(rf"(?i)\bscore{_DRESS}:{_DRESS}{_GRADE}[\s*_`\].]*$")
_ALONE = re.compile(rf"{_DRESS}{_GRADE}{_DRESS}\.?{_DRESS}")
_ANYWHERE = (
    re.compile(rf"(?i){_LABEL}{_GRADE}"),
    re.compile(rf"\[\[{_GRADE}\]\]"),
    re.compile(rf"({_NUMBER})\s*(?:/|out of)\s*({_NUMBER})"),
)
_ASIDE = r"(?:\s*\([^)]*\))?"
_RANGE = re.compile(
    rf"(?i)between\s+({_NUMBER}){_ASIDE}\s+and\s+({_NUMBER})"
    rf"|({_NUMBER}){_ASIDE}\s*(?:-|–|to)\s*({_NUMBER})"
)
_OF_SCORES = re.compile(r"(?i)\b(rate|rating|scores?|scale|grade|marks?|points|stars)\b")
_OF_THINGS = re.compile(r"(?i)\s*(words|sentences|lines|characters|years|paragraphs|items)")


def scale_in(rubric: str) -> Scale | None:
    """The range in a rubric's sentence on scoring, as in "Rate it 1 to 5", if it has just one."""
    found = {
        tuple(_value(each) for each in match.groups() if each)
        for sentence in re.split(r"(?<=[.!?])\s|\n", rubric)
        for match in _RANGE.finditer(sentence)
        if _OF_SCORES.search(sentence) and not _OF_THINGS.match(sentence, match.end())
    }
    low, high = found.pop() if len(found) == 1 else (0, 0)
    return (low, high) if low < high else None


def score_in(reply: str, scale: Scale | None, judged: str = "", whole: bool = True) -> float | None:
    """The score that ends the reply, or else the only one in it that is not quoted from `judged`.

    A reply that is not `whole` has one only if its first line is the score and nothing else.
    """
    lines = reply.strip().splitlines() or [""]
    ending = _AT_THE_END.search(lines[-1]) or _ALONE.fullmatch(lines[-1])
    opening = len(lines) > 1 and (
        _AT_THE_END.match(lines[0].lstrip("*# ")) or _ALONE.fullmatch(lines[0])
    )
    found = [ending] if ending and whole else []
    for pattern in _ANYWHERE if whole else ():
        found = found or [e for e in pattern.finditer(reply) if e[0].lower() not in judged.lower()]
    found = found or ([opening] if opening else [])
    if len(scores := {_value(each[1]) for each in found}) != 1:
        return None
    score = scores.pop()
    if scale is None:
        return score
    on_scale = all(_value(each[2]) == scale[1] for each in found if each[2])
    return score if on_scale and scale[0] <= score <= scale[1] else None


def _value(number: str) -> float:
    return float(number.replace("−", "-"))
