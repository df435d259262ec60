import numpy as np
import pytest

import sparring
from sparring import Samples, Scores
from sparring_plugins.fitness.controls import Constant
from sparring_plugins.fitness.weighted import Product, Sum
from toys import critic_of, judge_of, plugin

RNG = sparring.Stream(0)
LOGITS = np.array([-2.0, 40.0])
REAL = Scores(1 / (1 + np.exp(-LOGITS)), LOGITS, 0.5, 0.25)
GRADE = Scores(np.array([4.0, 10.0]), None, 8.0, 2.0)


@pytest.mark.parametrize("kind", [Sum, Product])
def test_a_lone_discriminator_gives_its_probability_and_logit(kind):
    merit = kind().combine({"real": REAL}, 2, RNG)
    assert (merit.value.tolist(), merit.log_weight.tolist()) == (REAL.values.tolist(), [-2, 40])


def test_weights_and_scales():
    scores, weights = {"real": REAL, "grade": GRADE}, {"grade": 0.5}
    for fitness, expected in [
        (Sum(Sum.Options(weights=weights)), (REAL.values - 0.5) * 4 + [-1, 0.5]),
        (Sum(Sum.Options(weights=weights, scale="none")), REAL.values + np.array([2, 5])),
        (Product(Product.Options(weights=weights)), REAL.values * np.sqrt([4, 10])),
    ]:
        assert fitness.combine(scores, 2, RNG).value == pytest.approx(expected)


def test_a_product_refuses_negative_scores():
    with pytest.raises(sparring.RunError, match="'grade' gave a negative"):
        Product().combine({"grade": Scores(-GRADE.values, None, 0, 1)}, 2, RNG)


def test_a_critics_units_do_not_matter_to_the_sum(recipe):
    recipe["stages"] = {"pretrain": {"use": "mle", "steps": 1}}
    found = []
    for function in (len, lambda text: 1000 * len(text) - 7):
        offered = plugin(critics={"toy": critic_of(function)})
        run = sparring.run(recipe, ["critics.toy=toy"], plugins=[offered])
        found.append(
            [run.score([text])[0]["fitness"] for text in ("The fox.", "An old owl sings.")]
        )
    assert found[0] == pytest.approx(found[1])


def test_the_constant_asks_no_critic():
    judge = judge_of(lambda text: None, Constant())
    assert judge(Samples(["a", ""]), RNG).value.tolist() == [1, 1]
    assert judge.scorers["toy"].critic.batches == []


def test_shuffled_keeps_the_values_and_loses_their_texts(recipe):
    recipe["stages"] = {"pretrain": {"use": "mle", "steps": 1}}
    offered = plugin(critics={"toy": critic_of(len)})
    run = sparring.run(
        recipe | {"critics": {"toy": "toy"}, "fitness": "shuffled"}, plugins=[offered]
    )
    fitness = [record["fitness"] for record in run.score(["a" * n for n in range(30)])]
    assert sorted(fitness) == list(range(30)) != fitness


@pytest.mark.parametrize(("strategy", "cure"), [("reinforce", "false"), ("maligan", "0")])
@pytest.mark.parametrize("fitness", ["constant", "{use: shuffled, of: constant}"])
def test_a_mix_whose_gradient_is_always_zero_is_refused(recipe, strategy, cure, fitness):
    overrides = [f"stages.adversarial={strategy}", f"stages.adversarial.fitness={fitness}"]
    with pytest.raises(sparring.UsageError, match=f"always zero. Set baseline={cure}"):
        sparring.check(recipe, overrides)
    sparring.check(recipe, [*overrides, f"stages.adversarial.baseline={cure}"])
