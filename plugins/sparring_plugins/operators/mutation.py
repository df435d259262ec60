"""Ways to change a child."""

from collections.abc import Sequence

import sparring
from sparring import Genome
from sparring_plugins.operators.editing import with_sentence


class Resample(sparring.Mutation):
    """Mutation: the generator rewrites a sentence from a random point on."""

    needs = (sparring.Continues,)

    def mutate(
        self, children: Sequence[Genome], partners: Sequence[Genome], rng: sparring.Stream
    ) -> list[Genome]:
        tokenizer = self.generator.tokenizer
        places = [rng.python.randrange(len(child)) for child in children]
        sentences = sparring.Samples(
            [c[place].strip() for c, place in zip(children, places, strict=True)]
        )
        keep = [
            rng.python.randrange(max(n, 1)) for n in sentences.tokens(tokenizer).lengths.tolist()
        ]
        written = (
            self.generator.complete(sentences, range(len(children)), keep, rng)
            .tokens(tokenizer)
            .rows()
        )
        mutated = []
        for child, place, old, kept, ids in zip(
            children, places, sentences.texts, keep, written, strict=True
        ):
            # The kept tokens come from the text, since its ids have lost any unknown words.
            text = tokenizer.join(tokenizer.split(old)[:kept] + tokenizer.spell(ids[kept:]))
            if place < len(child) - 1:
                text = sparring.split_sentences(text)[0]
            mutated.append(with_sentence(child, place, text) if text.strip() else child)
        return mutated
