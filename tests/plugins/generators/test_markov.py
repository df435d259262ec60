import math

import pytest

import sparring
from sparring_plugins.generators.markov import Markov
from sparring_plugins.tokenizers.whitespace import Whitespace
from toys import CPU, dataset_of, enumerable, probabilities


def chain(texts, **options):
    data = dataset_of(texts, Whitespace())
    generator = Markov(Markov.Options(**options), data.tokenizer, CPU)
    generator.fit(data, sparring.Stream(0))
    return generator


def test_with_little_discount_it_is_the_plain_chain():
    generator = chain(['a "b" c', 'a "b" d', 'a "b" c', 'x "b" (e)'], discount=1e-6)
    found = probabilities(generator, sparring.Samples(['a "b" c', 'x "b" (e)', 'x "b" c']))
    assert found.tolist() == pytest.approx([1 / 2, 1 / 4, 0], abs=1e-5)


def test_back_off_is_interpolated_kneser_ney():
    generator = chain(["a b", "a b", "a c", "b"], order=1, discount=0.5)
    # Different tokens before each of end, a, b and c: 2, 1, 2 and 1, each raised by the discount.
    unigram = 2.5 / 8
    expected = (2 - 0.5) / 3 + (0.5 * 2 / 3) * unigram
    assert generator.log_probs(sparring.Samples(["a b"]))[0, 1].item() == pytest.approx(
        math.log(expected)
    )


@pytest.mark.parametrize("order", [1, 3, 5])
def test_probabilities_sum_to_one_at_any_order(order):
    generator, _, every = enumerable("markov", order=order)
    assert probabilities(generator, every).sum().item() == pytest.approx(1)


def test_unseen_contexts_and_words_have_a_finite_likelihood():
    assert chain(["a b c"]).log_likelihood(sparring.Samples(["c z a a"])).isfinite().all()
