import numpy as np
import pytest
import torch

import sparring
from sparring.kit import rollouts, token_rewards
from sparring_plugins.strategies.reinforce import Reinforce
from toys import enumerable, gradient, judge_of, probabilities, stage_of

RNG = sparring.Stream(0)


def goal(text):
    return 1 + 2.0 * text.endswith("b") - 0.5 * text.count("a")


@pytest.mark.parametrize("kind", ["lstm", "markov"])
def test_rollout_rewards_match_the_exact_expected_reward(kind, monkeypatch):
    monkeypatch.setattr(rollouts, "TOKENS_AT_ONCE", 21_001)
    generator, _, every = enumerable(kind)
    joint, values = (
        probabilities(generator, every).detach().numpy(),
        np.array(list(map(goal, every.texts))),
    )
    rewards, own = token_rewards(
        generator, judge_of(goal), every, every.tokens(generator.tokenizer), 4000, RNG
    )
    assert own.tolist() == values.tolist()
    for text, found in zip(every.texts, rewards, strict=True):
        words, expected = text.split(), [0.0] * 3
        last = min(len(words), 2)
        for position in range(last):
            chances = joint * [
                each.split()[: position + 1] == words[: position + 1] for each in every.texts
            ]
            expected[position] = chances @ values / chances.sum()
        expected[last] = goal(text)
        assert found == pytest.approx(expected, abs=0.07)


@pytest.mark.parametrize("count", [0, 3])
def test_one_good_text_among_bad_ones_gets_the_high_reward(count):
    generator, _, _ = enumerable("lstm")
    samples = sparring.Samples(["b a", "b", "a b", "b b", "b a"])
    judge = judge_of(lambda text: float(text.startswith("a")))
    rewards, _ = token_rewards(
        generator, judge, samples, samples.tokens(generator.tokenizer), count, RNG
    )
    assert rewards.tolist() == [[0] * 3, [0] * 3, [1] * 3, [0] * 3, [0] * 3]


def test_an_unscorable_text_gets_the_lowest_reward():
    generator, _, _ = enumerable("lstm")
    samples = sparring.Samples(["a", "b"])
    judge = judge_of(lambda text: -3.0 if text == "a" else None)
    rewards, _ = token_rewards(
        generator, judge, samples, samples.tokens(generator.tokenizer), 0, RNG
    )
    assert -np.inf < rewards[1, 0] < rewards[0, 0] == -3


@pytest.mark.parametrize("kind", ["lstm", "markov"])
@pytest.mark.parametrize(
    "options",
    [
        {"rollouts": 2},
        {"rollouts": 2, "baseline": False},
        {"rollouts": 0},
        {"rollouts": 1, "entropy": 0.7},
        {"rollouts": 0, "kl": 1.5},
    ],
)
def test_the_gradient_matches_the_exact_one(kind, options):
    generator, data, every = enumerable(kind)
    options = Reinforce.Options(lr=1e-12, clip=None, **options)
    strategy = Reinforce(options, stage_of(generator, data, judge_of(goal), batch_size=150_000))
    before = probabilities(generator, every).detach()
    with torch.no_grad():
        for parameter in generator.parameters():
            parameter += 0.4 * torch.randn_like(parameter)

    p, values = probabilities(generator, every), torch.tensor(list(map(goal, every.texts)))
    objective = p @ (values - options.entropy * p.log() - options.kl * (p / before).log())
    (-objective).backward()
    exact = gradient(generator.parameters())
    strategy.step(RNG)
    assert (gradient(generator.parameters()) - exact).norm() < 0.04 * exact.norm()


def test_the_baseline_adds_no_bias_even_to_a_batch_of_two():
    generator, data, every = enumerable("markov", order=1)
    (-probabilities(generator, every) @ torch.tensor(list(map(goal, every.texts)))).backward()
    exact, total = gradient(generator.parameters()), 0
    options = Reinforce.Options(lr=1e-12, clip=None, rollouts=0)
    strategy = Reinforce(options, stage_of(generator, data, judge_of(goal), batch_size=2))
    for step in range(1000):
        strategy.step(sparring.Stream(step))
        total = total + gradient(generator.parameters()) / 1000
    assert float(total @ exact / exact.square().sum()) == pytest.approx(1, abs=0.2)


def test_interleaved_mle_pulls_towards_the_real_texts():
    losses = []
    for mle_steps in (0, 2):
        generator, data, _ = enumerable("lstm", dropout=0)
        options = Reinforce.Options(lr=0.02, rollouts=0, mle_steps=mle_steps)
        strategy = Reinforce(options, stage_of(generator, data, judge_of(goal)))
        for step in range(20):
            strategy.step(sparring.Stream(step))
        losses.append(generator.loss(data.encoded("train"), training=False).item())
    assert losses[1] < losses[0] - 0.1
