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
    assert log[-1]["fitness"] > log[0]["first_fitness"] + 0.5
    assert [line["fitness"] for line in log] == sorted(line["fitness"] for line in log)
    assert [line["best_fitness"] for line in log] == sorted(line["best_fitness"] for line in log)
    assert len(texts[0].split()) == log[-1]["best_fitness"] <= 13
    assert len(set(scored)) == len(scored)


def test_winners_are_not_variants_of_one_text(recipe):
    target = {"That", "quiet", "owl", "sings", "by", "the", "gate."}

    def likeness(text):
        return len(target & set(text.split())) - len(text.split()) / 2

    varied, plain = (
        search(recipe, likeness, steps=25, survival={"use": "crowding", "max_overlap": limit})[0]
        for limit in (0.5, 1)
    )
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


def evolved(recipe, function, overrides=(), **options):
    stages = {"evolve": {"use": "genetic", "population": 20, **options}}
    changes = {"generator": "markov", "critics": {"toy": "toy"}, "stages": stages, "metrics": []}
    return sparring.run(
        recipe | changes, overrides, plugins=[plugin(critics={"toy": critic_of(function)})]
    )


def owls(text):
    return text.count("owl")


def test_a_budget_is_spent_exactly_and_adds_no_control(recipe):
    sent = []
    run = evolved(
        recipe,
        lambda text: sent.append(text) or owls(text),
        ["generator.sentences=5"],
        critic_calls=137,
    )
    calls = run.summary["critics"]["toy"]["calls"]
    assert calls == {"scale": calls["scale"], "strategy": 137}
    assert len(sent) == calls["scale"] + 137
    assert "control" not in run.summary["stages"]["evolve"]


def test_a_search_stops_at_its_target(recipe):
    run = evolved(recipe, owls, ["generator.sentences=5"], steps=200, target=5)
    best = [line["best_fitness"] for line in run.log()]
    assert best[-1] >= 5 > best[-2]


@pytest.mark.parametrize("use", ["genetic", "best_of_n"])
def test_lengths_are_held_between_the_limits(recipe, use):
    overrides = ["generator.sentences=5", "tokenizer=whitespace"]
    run = evolved(recipe, len, overrides, use=use, steps=4, min_length=20, max_length=24)
    assert {len(each["text"].split()) for each in run.samples()} <= set(range(20, 25))
    assert len(run.samples()) == 20


def test_a_search_beats_best_of_n_at_equal_calls(recipe):
    searched, sampled = (
        evolved(recipe, owls, ["generator.sentences=8"], use=use, critic_calls=500).summary[
            "stages"
        ]["evolve"]
        for use in ("genetic", "best_of_n")
    )
    assert searched["critic_calls"] == sampled["critic_calls"] == 500
    assert searched["metrics"]["fitness"] > sampled["metrics"]["fitness"] + 1


def test_every_winner_traces_back_to_the_first_population(recipe):
    run = evolved(recipe, owls, ["generator.sentences=4"], steps=6, mutation=[])
    family = {each["id"]: each for each in run.records("ancestry")}
    assert {each["text"] for each in run.best(20)} <= {each["text"] for each in family.values()}
    for each in family.values():
        parents = [family[number] for number in each["parents"]]
        assert (each["made_by"] == ["generator"]) == (not parents)
        assert all(parent["generation"] < each["generation"] for parent in parents)
        if each["made_by"] == ["sentences"]:
            inherited = {s for parent in parents for s in sparring.split_sentences(parent["text"])}
            assert set(sparring.split_sentences(each["text"])) <= inherited
    assert max(each["generation"] for each in family.values()) > 2


def test_pareto_keeps_both_ends_of_a_trade_off(recipe):
    critics = {"owls": critic_of(owls), "cats": critic_of(lambda text: text.count("cat"))}
    stages = {
        "evolve": {
            "use": "genetic",
            "population": 20,
            "steps": 25,
            "fitness": "pareto",
            "max_length": 30,
        }
    }
    changes = {
        "generator": {"use": "markov", "sentences": 4},
        "critics": {n: n for n in critics},
        "stages": stages,
    }
    scores = [
        r["scores"]
        for r in sparring.run(recipe | changes, plugins=[plugin(critics=critics)]).samples()
    ]
    assert min(max(each[name] for each in scores) for name in critics) >= 4


def test_copies_of_real_texts_can_be_kept_out(recipe, corpus):
    real = set(corpus.read_text().splitlines())
    for copies in (True, False):
        run = evolved(
            recipe,
            lambda text: float(text in real),
            ["generator.discount=0.9"],
            steps=3,
            copies=copies,
        )
        assert any(each["text"] in real for each in run.samples()) == copies


def test_limits_that_no_text_meets_are_named(recipe):
    with pytest.raises(sparring.RunError, match="No text of 1 to 1 tokens"):
        evolved(recipe, len, ["generator.discount=1e-9"], max_length=1)


def test_clones_of_one_good_text_win_one_place_against_best_of_n(recipe):
    cloning = {"crossover": [], "mutation": [], "survival": "generational", "steps": 15}
    run = evolved(recipe, len, ["generator.sentences=5"], **cloning)
    assert len({each["text"] for each in run.samples()}) <= 2
    assert run.summary["stages"]["evolve"]["control"]["wins"] <= 2


def test_the_control_is_held_to_the_variety_that_the_search_keeps(recipe):
    toy = plugin(critics={"toy": critic_of(lambda text: float(text.count("owl") - len(text) / 50))})

    def control(variety):
        survival = {"use": "crowding", "variety": variety}
        search = {"use": "genetic", "steps": 10, "population": 20, "survival": survival}
        changes = {"generator": "markov", "critics": {"toy": "toy"}}
        run = sparring.run(
            recipe | changes | {"stages": {"pretrain": "mle", "evolve": search}}, plugins=[toy]
        )
        return run.summary["stages"]["evolve"]["control"]["fitness"]

    assert control(1) < control(0) - 0.1
