import pytest
import torch

import sparring
from benchmarks.setting import Setting
from sparring_plugins.strategies.maligan import MaLiGAN, normalised
from toys import enumerable, judge_of, stage_of


def spy(generator):
    """Records each batch whose log-probabilities are taken and each text's weight in the update."""
    calls, original = [], generator.log_probs

    def log_probs(samples):
        found = original(samples)
        found.register_hook(lambda grad: calls.append((samples, -grad)))
        return found

    generator.log_probs = log_probs
    return calls


@pytest.fixture
def default_recipe(corpus):
    data = {"use": "file", "path": corpus}
    return Setting(
        {
            "data": data,
            "generator": "lstm",
            "critics": {"real": "cnn"},
            "stages": {"gan": "maligan"},
            "device": "cpu",
        }
    )


def test_through_a_default_recipe_the_weights_are_equation_5(default_recipe):
    calls = spy(default_recipe.generator)
    default_recipe.strategy("gan", 1).step(sparring.Stream(0))
    [(samples, weights)] = calls
    d = default_recipe.critics["real"].score(samples).detach()
    r = d / (1 - d)
    assert r.max() > 2 * r.min()
    torch.testing.assert_close(weights[:, 0], (r / r.sum() - 1 / 64).float(), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("shift", [-2000, 2000])
def test_a_saturated_discriminator_gives_the_same_finite_weights(default_recipe, shift):
    calls, critic = spy(default_recipe.generator), default_recipe.critics["real"]
    logits = critic.logits
    critic.logits = lambda samples: logits(samples).double() + shift
    default_recipe.strategy("gan", 1).step(sparring.Stream(0))
    [(samples, weights)] = calls
    assert set(critic.score(samples).tolist()) == {float(shift > 0)}
    torch.testing.assert_close(
        weights[:, 0], logits(samples).softmax(0) - 1 / 64, atol=1e-5, rtol=1e-4
    )


def test_unscorable_texts_get_no_share():
    shares = normalised(torch.tensor([[0.0, -torch.inf], [-torch.inf, -torch.inf]]))
    assert shares.tolist() == [[1, 0], [0.5, 0.5]]


def test_clamping_begins_with_real_tokens_and_lets_go():
    generator, data, _ = enumerable("lstm")
    stage, calls = stage_of(generator, data, judge_of(len), batch_size=16, steps=3), spy(generator)
    strategy, given = MaLiGAN(MaLiGAN.Options(clamp=2, completions=4), stage), []
    for stage.step in range(3):
        calls.clear()
        strategy.step(sparring.Stream(stage.step))
        samples, weights = max(calls, key=lambda call: len(call[0]))
        given.append(int(samples.tokens(generator.tokenizer).given.max()))
        if given[-1]:
            real, real_weights = min(calls, key=lambda call: len(call[0]))
            for text, group in zip(real.texts, torch.arange(16).view(4, 4), strict=True):
                opening = " ".join(text.split()[: given[-1]])
                assert all(samples.texts[row].startswith(opening) for row in group)
                assert float(weights[group, 0].sum()) == pytest.approx(0, abs=1e-6)
            assert (real_weights[:, : given[-1]] == 1 / 4).all()
            assert not real_weights[:, given[-1] :].any()
    assert given == [2, 1, 0]
