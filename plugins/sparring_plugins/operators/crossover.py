"""Ways to combine two parents."""

from deap import tools

import sparring
from sparring import Genome
from sparring_plugins.operators.editing import with_sentence


class Sentences(sparring.Crossover):
    """Crossover: each sentence comes from either parent with equal chance.

    It applies when both have several sentences. The child has as many as the first parent.
    """

    def cross(self, first: Genome, second: Genome, rng: sparring.Stream) -> Genome | None:
        if min(len(first), len(second)) < 2:
            return None
        child, _ = tools.cxUniform(list(first), list(second), indpb=0.5)
        return tuple(child)


class Splice(sparring.Crossover):
    """Crossover: a sentence goes on as one of the other parent's does, from a token they share."""

    def cross(self, first: Genome, second: Genome, rng: sparring.Stream) -> Genome | None:
        index = rng.python.randrange(len(first))
        head = self.tokenizer.split(first[index].strip())
        tail = self.tokenizer.split(rng.python.choice(second).strip())
        places = {token: place for place, token in enumerate(tail[:-1])}
        joints = [place for place, token in enumerate(head) if place and token in places]
        if not joints:
            return None
        joint = rng.python.choice(joints)
        return with_sentence(
            first, index, self.tokenizer.join(head[:joint] + tail[places[head[joint]] :])
        )
