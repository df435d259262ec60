"""Edits one sentence of a genome."""

from collections.abc import Sequence

import sparring
from sparring import Genome


def with_sentence(genome: Genome, index: int, text: str, tokenizer: sparring.Tokenizer) -> Genome:
    """Put `text` in the place of a sentence, unless it is blank. A line break after it stays."""
    if not text.strip():
        return genome
    *new, last = tokenizer.genome(text)
    if "\n" in (gap := genome[index][len(genome[index].rstrip()) :]):
        last = last.rstrip() + gap
    return (*genome[:index], *new, last, *genome[index + 1 :])


def tokens_of(genome: Genome, index: int, tokenizer: sparring.Tokenizer) -> list[str]:
    return tokenizer.split(genome[index].strip())


def with_tokens(
    genome: Genome, index: int, tokens: Sequence[str], tokenizer: sparring.Tokenizer
) -> Genome:
    return with_sentence(genome, index, tokenizer.join(tokens), tokenizer)
