"""Edits one sentence of a genome."""

from collections.abc import Sequence

import sparring
from sparring import Genome


def with_sentence(genome: Genome, index: int, text: str) -> Genome:
    """Put `text` in the place of a sentence, unless it is blank."""
    if not text.strip():
        return genome
    return (*genome[:index], *sparring.split_sentences(text), *genome[index + 1 :])


def tokens_of(genome: Genome, index: int, tokenizer: sparring.Tokenizer) -> list[str]:
    return tokenizer.split(genome[index].strip())


def with_tokens(
    genome: Genome, index: int, tokens: Sequence[str], tokenizer: sparring.Tokenizer
) -> Genome:
    return with_sentence(genome, index, tokenizer.join(tokens))
