import random

import sparring
from sparring import join_sentences, split_sentences
from sparring_plugins.operators.crossover import Sentences, Splice
from sparring_plugins.operators.mutation import Resample
from toys import enumerable, stage_of

RNG = sparring.Stream(0)


def build(kind):
    generator, data, _ = enumerable("markov")
    return kind(None, stage_of(generator, data, None))


def test_each_sentence_comes_from_either_parent():
    random.seed(0)
    operator, first, second = (
        build(Sentences),
        split_sentences("Aa aa! Bb! Cc!"),
        split_sentences("Xx x! Yy!"),
    )
    children = {join_sentences(operator.cross(first, second, RNG)) for _ in range(60)}
    assert children == {"Aa aa! Bb! Cc!", "Xx x! Bb! Cc!", "Aa aa! Yy! Cc!", "Xx x! Yy! Cc!"}
    assert operator.cross(first, second[:1], RNG) is None


def test_a_splice_joins_at_a_shared_token():
    operator = build(Splice)
    assert operator.cross(("cats sit on mats ",), ("dogs lie on rugs ",), RNG) == (
        "cats sit on rugs ",
    )
    assert operator.cross(("cats sit ",), ("dogs lie ",), RNG) is None


def test_resampling_rewrites_the_end_of_one_sentence_and_keeps_unknown_words():
    parent = ("zebra yak! ", "Owl hen! ")
    children = set(build(Resample).mutate([parent] * 200, [parent] * 200, RNG))
    assert all(len(child) == 2 and len(set(child) & set(parent)) >= 1 for child in children)
    assert {("zebra b ", parent[1]), (parent[0], "a b ")} <= children
