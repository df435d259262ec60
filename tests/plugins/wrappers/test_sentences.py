import itertools

import numpy as np
import pytest
import torch

import sparring
from sparring_plugins.tokenizers.whitespace import Whitespace
from sparring_plugins.wrappers.sentences import MultiSentence, Passages
from toys import assert_frequencies, critic_of, dataset_of, enumerable, plugin, probabilities


@pytest.fixture
def essays():
    """A writer of two sentences, all 225 texts that it can write, and their true probabilities."""
    inner, _, sentences = enumerable("lstm")
    generator = MultiSentence.around(MultiSentence.Options(count=2), inner)
    tokenizer = generator.tokenizer
    pairs = list(itertools.product(sentences.tokens(inner.tokenizer).rows(), repeat=2))
    chances = probabilities(inner, sentences).detach()
    samples = sparring.Samples(tokens=sparring.Tokens.of(tokenizer, map(tokenizer.chained, pairs)))
    return generator, samples, torch.outer(chances, chances).flatten()


def keys(samples, generator):
    return [tuple(row) for row in samples.tokens(generator.tokenizer).rows()]


def test_an_essays_probability_is_that_of_its_sentences(essays):
    generator, samples, expected = essays
    torch.testing.assert_close(probabilities(generator, samples), expected)
    drawn = generator.sample(6000, sparring.Stream(0))
    assert_frequencies(keys(drawn, generator), keys(samples, generator), expected)


def test_a_completion_goes_on_from_inside_a_sentence(essays):
    generator, samples, chances = essays
    every = keys(samples, generator)
    row = next(n for n, key in enumerate(every) if key == (1, 2, 0, 2))
    for keep in (1, 3):
        drawn = generator.complete(samples, [row] * 4000, [keep] * 4000, sparring.Stream(keep))
        allowed = chances.numpy() * np.array([key[:keep] == every[row][:keep] for key in every])
        assert_frequencies(keys(drawn, generator), every, allowed / allowed.sum())


def test_any_generator_learns_sentences_and_writes_essays(recipe, graded):
    changes = {
        "data": graded,
        "generator.sentences": "median",
        "generator.group": "up",
        "stages.adversarial": None,
    }
    run = sparring.run(recipe, changes | {"stages.pretrain.epochs": 6})
    data = run.summary["data"]
    assert (data["texts"], data["sentences"], data["group"], data["cut"]) == (600, 3, "up", {})
    assert sum(data["splits"].values()) == 300
    counts = [text.count(".") for text in sparring.load(run.path).sample(40, seed=0)]
    assert np.median(counts) == 3
    assert run.export_critic("real")["tokenizer"]["choice"]["max_length"] == 3 * 14


def test_critics_get_generated_texts_as_the_generators_group(recipe, graded):
    class Groups(critic_of(len)):
        def score(self, samples):
            return [float(group == "up") for group in samples.groups]

    changes = {
        "data": graded,
        "generator": {"use": "markov", "group": "up"},
        "critics": {"toy": "toy"},
        "stages": {"pretrain": "mle"},
    }
    run = sparring.run(recipe | changes, plugins=[plugin(critics={"toy": Groups})])
    assert {each["fitness"] for each in run.samples()} == {1}
    assert [each["fitness"] for each in run.score(["a", "a"], groups=[None, "down"])] == [1, 0]
    with pytest.raises(sparring.UsageError, match=r"no group 'upp'\. Did you mean 'up'"):
        sparring.check(
            recipe | changes, ["generator.group=upp"], plugins=[plugin(critics={"toy": Groups})]
        )


def test_real_texts_to_compare_with_come_from_all_through_a_long_text():
    inner = Whitespace(Whitespace.Options(max_length=2, too_long="drop"))
    data = dataset_of(["Aa! Bb! Far too long! Cc! Dd! Ee!", "Ff!"], inner)
    essays = Passages(data, 2)
    assert essays.rewritten("train").texts == ["Aa! Bb!", "Cc! Dd!", "Ff!"]
