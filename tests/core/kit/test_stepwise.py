import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import sparring
from sparring.kit import stepwise
from toys import assert_frequencies, enumerable, probabilities

KINDS = ["lstm", "markov"]


@pytest.fixture(params=[1, 2], ids=["sync every step", "sync rarely, as on a GPU"])
def _sync(request, monkeypatch):
    monkeypatch.setitem(stepwise.STEPS_BETWEEN_SYNCS, "cpu", request.param)


@pytest.mark.usefixtures("_sync")
@pytest.mark.parametrize("temperature", [1.0, 0.6])
@pytest.mark.parametrize("kind", KINDS)
def test_sample_frequencies_match_the_probabilities(kind, temperature):
    generator, _, every = enumerable(kind)
    expected = probabilities(generator, every, temperature=temperature).detach()
    assert float(expected.sum()) == pytest.approx(1, abs=1e-5)
    drawn = generator.sample(40_000, sparring.Stream(0), temperature=temperature)
    assert_frequencies(drawn.texts, every.texts, expected)


@pytest.mark.usefixtures("_sync")
@pytest.mark.parametrize("kind", KINDS)
def test_completions_of_mixed_prefixes_follow_the_conditional_distribution(kind):
    generator, _, every = enumerable(kind)
    joint = probabilities(generator, every).detach().numpy()
    sources = sparring.Samples(["a b a", "b b"])
    cases = [(0, 2, "a b"), (1, 0, ""), (1, 1, "b"), (0, 3, "a b a"), (1, 2, "b b")]
    rows, keep = np.tile([case[:2] for case in cases], (10_000, 1)).T
    drawn = generator.complete(sources, rows, keep, sparring.Stream(0))
    assert drawn.tokens(generator.tokenizer).given.tolist() == keep.tolist()
    for number, (_, _, prefix) in enumerate(cases):
        expected = joint * [text.startswith(prefix) for text in every.texts]
        assert_frequencies(
            drawn.texts[number :: len(cases)], every.texts, expected / expected.sum()
        )


@pytest.mark.usefixtures("_sync")
@pytest.mark.parametrize("kind", KINDS)
def test_nothing_follows_the_end_token(kind):
    generator, _, _ = enumerable(kind)
    samples = generator.sample(300, sparring.Stream(0))
    tokens, log_probs = samples.tokens(generator.tokenizer), generator.log_probs(samples)
    assert len(set(tokens.lengths.tolist())) > 2
    for row, text in enumerate(samples.texts):
        words = len(text.split())
        assert not tokens.ids[row, words:].any()
        assert (log_probs[row, : words + 1] < 0).all()
        assert not log_probs[row, words + 1 :].any()


@pytest.mark.parametrize("kind", KINDS)
def test_a_prompt_keeps_its_unknown_words_and_is_not_scored(kind):
    generator, _, _ = enumerable(kind)
    samples = generator.sample(50, sparring.Stream(0), prompt="zebra a")
    assert set(samples.texts) == {"zebra a", "zebra a a", "zebra a b"}
    assert not generator.log_probs(samples)[:, :2].any()
    with pytest.raises(sparring.UsageError, match="at most 3"):
        generator.sample(1, sparring.Stream(0), prompt="a a a")


def test_a_prefix_is_read_once_for_all_its_completions(monkeypatch):
    generator, _, _ = enumerable("lstm")
    fed = []
    generator.network.embedding.register_forward_hook(lambda _, ids, out: fed.append(len(out)))
    generator.complete(sparring.Samples(["a b a"]), [0] * 500, [2] * 500, sparring.Stream(0))
    assert fed == [1, 1, 1]


class Waits(TorchDispatchMode):
    """Counts the operations that would make the host wait for a GPU."""

    count = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.count += any(name in str(function) for name in ("nonzero", "_local_scalar", "unique"))
        return function(*args, **(kwargs or {}))


@pytest.mark.parametrize("kind", KINDS)
def test_a_gpu_is_not_waited_for_at_each_token(kind, monkeypatch):
    monkeypatch.setitem(stepwise.STEPS_BETWEEN_SYNCS, "cpu", stepwise.STEPS_BETWEEN_SYNCS["cuda"])
    generator, _, _ = enumerable(kind)

    def waits(length):
        generator.tokenizer.max_length = length
        source = sparring.Samples([" ".join("a" * length)])
        with Waits() as mode:
            generator.complete(source, [0] * length, range(length), sparring.Stream(0))
        return mode.count

    assert waits(80) - waits(16) == 4


@pytest.mark.gpu
@pytest.mark.parametrize("kind", KINDS)
def test_sample_frequencies_on_a_gpu(kind):
    generator, _, every = enumerable(kind, torch.device("cuda", 0))
    drawn = generator.sample(40_000, sparring.Stream(0))
    assert_frequencies(drawn.texts, every.texts, probabilities(generator, every).detach().cpu())
