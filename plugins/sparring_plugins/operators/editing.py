"""Edits one sentence of a genome."""

import sparring
from sparring import Genome


def with_sentence(genome: Genome, index: int, text: str) -> Genome:
    """Put `text` in the place of a sentence, keeping the space that followed it."""
    old = genome[index]
    *leading, last = sparring.split_sentences(text)
    return (
        *genome[:index],
        *leading,
        last.rstrip() + old[len(old.rstrip()) :],
        *genome[index + 1 :],
    )
