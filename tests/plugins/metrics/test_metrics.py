import math
import random

import pytest

import sparring
from benchmarks import textbook
from sparring_plugins.metrics.bleu import Bleu, SelfBleu
from sparring_plugins.metrics.diversity import Distinct, Novelty
from sparring_plugins.metrics.perplexity import Perplexity
from sparring_plugins.text.ngrams import NgramTable
from sparring_plugins.tokenizers.word import Word
from toys import dataset_of, enumerable


def measure(metric, texts, data, generator=None):
    evidence = sparring.Evidence(
        sparring.Samples(texts), generator, data, "valid", 1.0, sparring.Stream(0)
    )
    return metric.measure(evidence)


@pytest.mark.parametrize("seed", range(12))
def test_bleu_and_self_bleu_equal_nltks(seed):
    rng = random.Random(seed)
    longest = rng.choice([2, 6, 12])

    def texts(words):
        return [
            rng.choices(words, k=rng.randrange(longest + 1)) for _ in range(rng.randrange(2, 25))
        ]

    references, samples = texts("abcd"), texts("abcxy")
    against = NgramTable(references, 5).bleu(samples)
    among = NgramTable(samples, 5).bleu(samples, among_references=True)
    for row, text in enumerate(samples):
        others = samples[:row] + samples[row + 1 :]
        for found, given in ((against, references), (among, others)):
            assert found[row] == pytest.approx(textbook.bleu(text, given, range(1, 6)))


def test_real_texts_are_compared_as_the_generator_would_write_them():
    data = dataset_of(
        ["The  Cat sat down, and slept."], Word(Word.Options(lowercase=True, max_length=5))
    )
    assert measure(Bleu(), ["the cat sat down,"], data) == {"bleu_2": 1, "bleu_3": 1, "bleu_4": 1}
    copies = ["the cat sat down,", "The Cat sat down, and slept."]
    assert measure(Novelty(), [*copies, "the cat", "sat"], data) == {"novelty": 0.5}


def test_diversity():
    data = dataset_of(["a"], Word())
    assert measure(Distinct(), ["a b a.", "a b"], data) == {
        "distinct_1": 3 / 6,
        "distinct_2": 3 / 4,
    }
    assert measure(SelfBleu(), ["a b c d"] * 2, data)["self_bleu_4"] == 1
    assert measure(SelfBleu(), ["a"], data) == {}


def test_perplexity_counts_tokens_through_the_end_token():
    generator, data, _ = enumerable("lstm")
    texts = [each.text for each in data.corpus.valid]
    nll = [-generator.log_probs(sparring.Samples([text])).sum().item() for text in texts]
    counts = [3, 4, 2, 3, 3, 4]  # the fourth text is cut to three tokens, and so has no end
    found = measure(Perplexity(Perplexity.Options(per_sentence=True)), [], data, generator)
    assert found["perplexity"] == pytest.approx(math.exp(sum(nll) / sum(counts)))
    each = [math.exp(total / count) for total, count in zip(nll, counts, strict=True)]
    assert found["sentence_perplexity"] == pytest.approx(sum(each) / 6)


def test_the_judge_decides_the_verdict_and_may_not_have_steered(recipe, models):
    judge = {"use": "judge", "model": str(models / "gpt2"), "tokens": 400}
    changes = {"metrics": [judge, "self_bleu"], "stages.evolve": None, "evaluation.samples": 200}
    changes["stages.pretrain.epochs"] = 1
    run = sparring.run(recipe, changes)
    assert run.summary["findings"][0]["metric"] == "judge_nll"
    assert run.table()["judge_nll"].keys() >= {"pretrain", "adversarial"}
    with pytest.raises(sparring.UsageError, match="also writes or steers"):
        sparring.check(
            recipe, changes | {"critics.real": {"use": "teacher", "model": judge["model"]}}
        )
