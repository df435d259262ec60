from itertools import chain, combinations, pairwise

import pytest

import sparring
from benchmarks.setting import Setting
from toys import critic_of, plugin


def search(recipe, function, steps=12, **options):
    critic = critic_of(function)
    stages = {"evolve": {"use": "genetic", "population": 30, **options}}
    changes = {"generator": "markov", "critics": {"toy": "toy"}, "stages": stages}
    strategy = Setting(recipe | changes, plugins=[plugin(critics={"toy": critic})]).strategy(
        "evolve", steps
    )
    critic.batches.clear()
    log = [strategy.step(sparring.Stream(step)) for step in range(steps)]
    return strategy.population.texts, log, list(chain(*critic.batches))


def overlaps(texts):
    pairs = [set(pairwise(text.split())) for text in texts]
    return [len(a & b) / len(a | b) for a, b in combinations(pairs, 2)]


def test_fitness_rises_within_the_length_limit_and_no_text_is_scored_twice(recipe):
    texts, log, scored = search(recipe, lambda text: len(text.split()), max_length=13)
    assert log[-1]["fitness"] > log[0]["fitness"] + 1
    assert [line["best_fitness"] for line in log] == sorted(line["best_fitness"] for line in log)
    assert len(texts[0].split()) == log[-1]["best_fitness"] <= 13
    assert len(set(scored)) == len(scored)


def test_winners_are_not_variants_of_one_text(recipe):
    target = {"That", "quiet", "owl", "sings", "by", "the", "gate."}

    def likeness(text):
        return len(target & set(text.split())) - len(text.split()) / 2

    varied, plain = (search(recipe, likeness, steps=25, max_overlap=limit)[0] for limit in (0.5, 1))
    assert len(set(varied)) == 30
    assert sum(overlaps(varied[:10])) < 0.6 * sum(overlaps(plain[:10]))


@pytest.mark.parametrize("function", [lambda t: 0, lambda t: -len(t), lambda t: None])
def test_zero_negative_and_unscorable_fitness_keep_a_full_population(recipe, function):
    assert len(set(search(recipe, function, steps=3)[0])) == 30


def test_unscorable_texts_rank_last(recipe):
    texts, _, _ = search(recipe, lambda text: -100 if "owl" in text else None, steps=1)
    has_owl = ["owl" in text for text in texts]
    assert has_owl == sorted(has_owl, reverse=True)
    assert has_owl[0] != has_owl[-1]


def test_a_second_search_goes_on_from_the_first(recipe):
    still = {"use": "genetic", "steps": 1, "population": 16, "crossover": [], "mutation": []}
    run = sparring.run(recipe, {"stages.more": still})
    assert {r["text"] for r in run.samples("more")} == {r["text"] for r in run.samples("evolve")}
