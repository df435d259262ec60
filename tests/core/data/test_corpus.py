import pickle

import pytest

import sparring
from sparring import Corpus, Example
from sparring.training.loading import Corpora, Loader
from sparring_plugins.tokenizers.whitespace import Whitespace
from toys import dataset_of, sentences

TEXTS = [Example(f"text {i % 100}") for i in range(300)]


def distinct(examples):
    return {each.text.lower() for each in examples}


def test_copies_never_straddle_two_splits():
    corpus = Corpus.divide([*TEXTS, *(Example(each.text.upper()) for each in TEXTS)])
    sizes = [len(distinct(split)) for split in (corpus.train, corpus.valid, corpus.test)]
    assert sizes == [80, 10, 10]


def test_splits_depend_on_the_seed_and_not_on_the_order():
    valid = distinct(Corpus.divide(TEXTS).valid)
    assert distinct(Corpus.divide(TEXTS[::-1]).valid) == valid
    assert distinct(Corpus.divide(TEXTS, seed=1).valid) != valid


def test_a_copy_of_a_given_held_out_text_is_dropped_and_counted():
    corpus = Corpus.divide(TEXTS, valid=TEXTS[:5], test=TEXTS[4:6])
    assert [len(corpus.train), len(corpus.valid), len(corpus.test)] == [282, 4, 2]
    assert corpus.dropped == {
        "train text that is also held out": 18,
        "valid text that is also held out": 1,
    }


def test_a_corpus_of_two_different_texts_is_too_small():
    with pytest.raises(sparring.UsageError, match="too small"):
        Corpus.divide(TEXTS[:2] * 50)


@pytest.mark.parametrize(
    ("too_long", "fate", "texts", "ended"),
    [
        ("cut", "cut", ["a b", "a b"], [True, False]),
        ("drop", "dropped", ["a b"], [True]),
        ("divide", "divided", ["a b", "a b", "c"], [True, False, True]),
    ],
)
def test_long_texts_are_counted(too_long, fate, texts, ended, recipe):
    tokenizer = Whitespace(Whitespace.Options(max_length=2, too_long=too_long))
    data = dataset_of(["a b", "a b c"], tokenizer)
    assert data.encoded("train").texts == texts
    assert data.encoded("train").tokens(tokenizer).ended.tolist() == ended
    assert data.whole("train").texts[-1] == "a b c"

    limits = {"use": "whitespace", "max_length": 6, "too_long": too_long}
    summary = Loader(Corpora(sparring.check(recipe, {"tokenizer": limits}))).describe()
    longer = sum(len(text.split()) > 6 for text in sentences(300))
    assert (summary["texts"], summary[fate]) == (300, {"longer than 6 tokens": longer})


def test_a_large_corpus_is_held_compressed_and_reads_the_same(monkeypatch):
    long_texts = [sparring.Example(f"{n} " + "“café” " * 200, n, "g") for n in range(40)]
    plain = Corpus.divide(long_texts)
    monkeypatch.setattr("sparring.data.examples.PLAIN_CHARACTERS", 3000)
    packed = Corpus.divide(long_texts)
    assert packed == plain
    assert packed.checksum == plain.checksum
    assert len(pickle.dumps(packed)) < len(pickle.dumps(plain)) / 5


def test_rewritten_texts_hold_nothing_that_a_generator_could_not_write():
    tokenizer = Whitespace(Whitespace.Options(max_length=4, vocab_size=2, lowercase=True))
    rewritten = dataset_of(["A  b", "a rare b", "a b a b a"], tokenizer).rewritten("train")
    assert rewritten.texts == ["a b", "a b a b"]
    assert rewritten.tokens(tokenizer).lengths.tolist() == [2, 4]
