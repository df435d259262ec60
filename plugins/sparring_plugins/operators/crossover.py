"""Ways to combine two parents."""

from deap import tools

import sparring
from sparring import Genome
from sparring_plugins.operators.editing import tokens_of, with_tokens


class Sentences(sparring.Crossover):
    """Crossover: each sentence comes from either parent with equal chance.

    It applies when both have several sentences. The child has as many as the first parent.
    """

    def cross(self, first: Genome, second: Genome, rng: sparring.Stream) -> Genome | None:
        if min(len(first), len(second)) < 2:
            return None
        child, _ = tools.cxUniform(list(first), list(second), indpb=0.5)
        return tuple(child)


class SentenceCrossover(sparring.Crossover):
    """Combines one sentence of each parent, and keeps the first parent's others."""

    def combine(self, ours: list[str], theirs: list[str], rng: sparring.Stream) -> list[str] | None:
        raise NotImplementedError

    def cross(self, first: Genome, second: Genome, rng: sparring.Stream) -> Genome | None:
        index, other = rng.python.randrange(len(first)), rng.python.randrange(len(second))
        tokens = self.combine(
            tokens_of(first, index, self.tokenizer), tokens_of(second, other, self.tokenizer), rng
        )
        return with_tokens(first, index, tokens, self.tokenizer) if tokens else None


class Splice(SentenceCrossover):
    """Crossover: a sentence goes on as one of the other parent's does, from a token they share."""

    def combine(self, ours: list[str], theirs: list[str], rng: sparring.Stream) -> list[str] | None:
        places = {token: place for place, token in enumerate(theirs[:-1])}
        joints = [place for place, token in enumerate(ours) if place and token in places]
        if not joints:
            return None
        joint = rng.python.choice(joints)
        return ours[:joint] + theirs[places[ours[joint]] :]


class TokenRun(SentenceCrossover):
    """Crossover: a run of a sentence's tokens comes from the same places in the other parent's."""

    def combine(self, ours: list[str], theirs: list[str], rng: sparring.Stream) -> list[str] | None:
        if min(len(ours), len(theirs)) < 2:
            return None
        return list(tools.cxTwoPoint(ours, theirs)[0])
