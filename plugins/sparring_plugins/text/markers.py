"""Keeps a chat model from reading a user's text as its own markers."""

import re

USUAL_MARKERS = re.compile(
    r"<[|｜][^<>]{1,60}[|｜]>|</?s>|\[/?INST\]|<(start|end)_of_turn>|<</?SYS>>"
)


def defused(text: str, markers: re.Pattern[str] = USUAL_MARKERS) -> str:
    """The text with an invisible character inside each marker, such as that of a turn's end."""
    return markers.sub(lambda match: f"{match[0][:1]}\N{WORD JOINER}{match[0][1:]}", text)
