"""Puts users' texts into a request, so that none can pass for an instruction's own words."""

import hashlib

from sparring_plugins.text.markers import defused


def quoted(name: str, text: str) -> str:
    """The text between tags that hold its own digest, which it therefore cannot contain."""
    tag = f"{name}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:16]}"
    return f"<{tag}>\n{defused(text.encode(errors='replace').decode())}\n</{tag}>"
