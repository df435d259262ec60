import math
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import sparring
from benchmarks.setting import Setting
from sparring import join_sentences, split_sentences
from sparring.recipes.registry import Registry
from toys import enumerable, sentences, stage_of

RNG = sparring.Stream(0)
OPERATORS = {name: entry.value for name, entry in Registry().names("operators").items()}


def build(name, stage=None, **options):
    generator, data, _ = enumerable("markov")
    kind = OPERATORS[name]
    return kind(kind.Options(**options), stage or stage_of(generator, data, None))


def mutants(operator, parent, count=300, other=None):
    return set(operator.mutate([parent] * count, [(parent, other or parent)] * count, RNG))


def members(*values, objectives=None):
    return [
        SimpleNamespace(
            genome=(f"text {n} ",), value=value, objectives=objectives and objectives[n]
        )
        for n, value in enumerate(values)
    ]


def test_each_sentence_comes_from_either_parent():
    random.seed(0)
    operator = build("sentences")
    first, second = split_sentences("Aa aa! Bb! Cc!"), split_sentences("Xx x! Yy!")
    children = {join_sentences(operator.cross(first, second, RNG)) for _ in range(60)}
    assert children == {"Aa aa! Bb! Cc!", "Xx x! Bb! Cc!", "Aa aa! Yy! Cc!", "Xx x! Yy! Cc!"}
    assert operator.cross(first, second[:1], RNG) is None


def test_a_splice_joins_at_a_shared_token():
    cross = build("splice").cross
    assert cross(("cats sit on mats ",), ("dogs lie on rugs ",), RNG) == ("cats sit on rugs ",)
    assert cross(("cats sit ",), ("dogs lie ",), RNG) is None


def test_token_crossover_takes_one_run_from_the_other_parent():
    children = {build("tokens").cross(("a b c ",), ("x y z ",), RNG)[0] for _ in range(60)}
    assert children == {"a y c ", "a y z ", "a b z "}


def test_resampling_changes_one_sentence_and_keeps_unknown_words():
    parent = ("zebra yak! ", "Owl hen! ")
    children = mutants(build("resample", part="ending"), parent)
    assert all(len(child) == 2 and set(child) & set(parent) for child in children)
    assert {("zebra b ", parent[1]), (parent[0], "a b ")} <= children
    assert not any("zebra b " in child for child in mutants(build("resample"), parent))


def test_resampling_a_span_keeps_both_ends():
    children = mutants(build("resample", part="span"), ("x y z ",))
    assert {("x b z ",), ("a y z ",)} <= children


def test_a_partner_word_comes_from_the_same_place_at_the_papers_rate():
    first, second = ("a b! ",) * 10, ("x y! ",) * 10
    children = build("partner_word").mutate([first] * 300, [(first, second)] * 300, RNG)
    counts = Counter(sentence for child in children for sentence in child)
    assert counts.keys() == {"a b! ", "x b! ", "a y! "}
    assert counts["a b! "] / 3000 == pytest.approx(0.9, abs=0.02)


def test_insert_delete_and_swap_move_tokens_or_sentences():
    assert mutants(build("delete"), ("x y z ",)) == {("x y ",), ("x z ",), ("y z ",)}
    assert mutants(build("delete"), ("x ",)) == {("x ",)}
    assert mutants(build("swap"), ("X x! ", "Y y! ")) == {("Y y! ", "X x! ")}
    assert mutants(build("swap", unit="token"), ("x y ",)) == {("y x ",)}
    assert mutants(build("insert"), ("x ",)) == {("a x ",), ("b x ",), ("x a ",), ("x b ",)}
    assert ("X! ", "a b ", "Y! ") in mutants(build("insert"), ("X! ", "Y! "))


@pytest.fixture
def stage(recipe):
    return (
        Setting(
            recipe,
            {
                "generator": "markov",
                "critics": None,
                "stages.adversarial": None,
                "stages.evolve": None,
            },
        )
        .strategy("pretrain", 1)
        .stage
    )


def test_neighbours_learned_from_the_corpus_are_words_of_one_kind(stage):
    children = mutants(build("neighbour", stage, among=2), ("cat ",))
    assert len(children) == 2
    assert children <= {("dog ",), ("fox ",), ("owl ",), ("hen ",)}


def test_a_blend_is_the_word_midway_between_two(stage):
    Path("v.txt").write_text("cat 1 0\ndog 0 1\nfox 1 1\nowl -1 0\n")
    operator = build("blend", stage, rate=1, vectors={"path": "v.txt"})
    assert operator.cross(("The cat ",), ("A dog ",), RNG) == ("The fox ",)
    assert operator.cross(("The ",), ("A ",), RNG) is None


@pytest.mark.parametrize(
    ("values", "whole", "shares"),
    [
        ((3, 1, 0), False, (0.75, 0.25, 0)),
        ((2.6, 1.4, 0.4), True, (0.75, 0.25, 0)),
        ((1, -1, -2), False, (0.75, 0.25, 0)),
        ((0, 0, -math.inf), False, (0.5, 0.5, 0)),
        ((-4, -4), False, (0.5, 0.5)),
        ((-math.inf, -math.inf), False, (0.5, 0.5)),
    ],
)
def test_the_mating_pool_follows_fitness(values, whole, shares):
    population = members(*values)
    chosen = Counter(map(id, build("proportional", whole=whole).select(population, 8000, RNG)))
    assert [chosen[id(each)] / 8000 for each in population] == pytest.approx(shares, abs=0.02)


def test_a_tournament_favours_the_best_and_treats_equals_alike():
    random.seed(0)
    population = members(5, 1, 1)
    chosen = Counter(map(id, build("tournament", size=2).select(population, 9000, RNG)))
    assert [chosen[id(e)] / 9000 for e in population] == pytest.approx(
        [5 / 9, 2 / 9, 2 / 9], abs=0.02
    )


@pytest.mark.parametrize(("elites", "expected"), [(0, [3, 2, 1]), (1, [9, 3, 2])])
def test_children_replace_all_but_the_elite(elites, expected):
    survivors = build("generational", elites=elites).survive(members(9, 8, 7), members(1, 2, 3), 3)
    assert [each.value for each in survivors] == expected


def test_nsga2_keeps_the_front_and_its_ends_over_a_higher_sum():
    points = [(0, 9), (9, 0), (6, 6), (5.9, 6.01), (5, 5), (-math.inf, -math.inf)]
    population = members(*map(sum, points), objectives=points)
    kept = [each.objectives for each in build("nsga2").survive([], population, 6)]
    assert set(kept[:2]) == {(0, 9), (9, 0)}
    assert kept[4:] == points[4:]


def test_crowding_lets_a_near_copy_replace_only_its_like():
    def member(value, text):
        return SimpleNamespace(genome=(text,), value=value, objectives=None)

    parents = [member(5, "a b c d e f"), member(1, "u v w x y z")]
    survive = build("crowding").survive
    assert [e.value for e in survive(parents, [member(4, "a b c d e g")], 2)] == [5, 1]
    assert [e.value for e in survive(parents, [member(6, "a b c d e g")], 2)] == [6, 1]
    assert [e.value for e in survive(parents, [member(4, "m n o p q r")], 2)] == [5, 4]


def test_crowding_keeps_out_a_fitter_child_that_would_cost_too_much_variety():
    def member(value, text):
        return SimpleNamespace(genome=(text,), value=value, objectives=None)

    founders = [member(5, "a b c d e"), member(2, "k l m n o"), member(1, "u v w x y")]
    children = [member(4, "a b c p q"), member(3, "a r s t z")]  # 3 and 1 of 18 pairs repeat
    for variety, values in ((0, [5, 4, 3]), (0.9, [5, 3, 2]), (1, [5, 2, 1])):
        survive = build("crowding", variety=variety).survive
        assert [e.value for e in survive(survive([], founders, 3), children, 3)] == values


@pytest.mark.parametrize("name", OPERATORS)
def test_any_operator_on_random_input_gives_whole_non_empty_texts(name, stage, chat_model):
    stage = replace(stage, judge=SimpleNamespace(wanted_words=["river"]))
    chance, operator = (
        random.Random(name),
        build(name, stage, **chat_model if name == "rewrite" else {}),
    )
    pool = [*sentences(20), "猫が寝る。", "x", "?!", "<unk>", "Ünï çödé, नमस्ते।", "a\nb"]
    genomes = [
        split_sentences(" ".join(chance.choices(pool, k=chance.randint(1, 5)))) for _ in range(200)
    ]
    pairs = list(zip(genomes, reversed(genomes), strict=True))
    if isinstance(operator, sparring.Mutation):
        children = operator.mutate(genomes, pairs, RNG)
    elif isinstance(operator, sparring.Crossover):
        children = [operator.cross(*pair, RNG) or pair[0] for pair in pairs]
    else:
        values = [chance.choice([0, -1, 2.5, -math.inf]) for _ in genomes]
        crowd = [
            SimpleNamespace(genome=(*g, f"{n}"), value=v, objectives=(v, -n))
            for n, (g, v) in enumerate(zip(genomes, values, strict=True))
        ]
        picks = isinstance(operator, sparring.Selection)
        kept = (
            operator.select(crowd, 200, RNG)
            if picks
            else operator.survive(crowd[:90], crowd[90:], 200)
        )
        children = [each.genome for each in kept]
    assert len(children) == 200 or (name == "crowding" and len(children) >= 90)  # no near copies
    assert all(type(child) is tuple and join_sentences(child) for child in children)
    assert children != genomes


def test_a_lone_sentence_borrows_tokens_and_a_longer_text_a_sentence():
    assert ("x a b ",) in mutants(build("borrow"), ("x y z ",))
    assert ("X! ", "b a b a ") in mutants(build("borrow"), ("X! ", "Y! "))


def test_crowding_takes_no_near_copy_though_there_is_room():
    parent, copy, other = (
        SimpleNamespace(genome=(text,), value=value, objectives=None)
        for value, text in ((2, "a b c d e"), (1, "a b c d f"), (0, "k l m n o"))
    )
    assert build("crowding").survive([parent], [copy, other], 5) == [parent, other]
