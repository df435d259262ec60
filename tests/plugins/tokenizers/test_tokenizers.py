import random

import pytest

from sparring_plugins.tokenizers.auto import Auto
from sparring_plugins.tokenizers.bpe import Bpe
from sparring_plugins.tokenizers.char import Char
from sparring_plugins.tokenizers.whitespace import Whitespace
from sparring_plugins.tokenizers.word import Word
from toys import sentences

TEXTS = [
    'She said, "don\'t pay $3.50 (or 1,000) for well-known f(x)!"',
    "Привет, мир! Как дела?",
    "مرحبا بالعالم، كيف حالك؟",
    "नमस्ते दुनिया, आप कैसे हैं?",
    "你好，世界。我用Python写代码。",
    "コーヒーを飲みます。",
    "Quoi ? « Oui » 👩‍👩‍👧 <eos> <s> <pad>",
]


def fitted(kind, texts, **options):
    tokenizer = kind(kind.Options(**options))
    tokenizer.fit(texts)
    return tokenizer


@pytest.mark.parametrize("kind", [Word, Whitespace, Char])
def test_text_comes_back_as_it_was(kind):
    tokenizer = kind()
    tokenizer.load_state_dict(fitted(kind, TEXTS).state_dict())
    assert [tokenizer.decode(tokenizer.encode(text)) for text in TEXTS] == TEXTS


def test_any_mix_of_characters_comes_back():
    rng, word = random.Random(0), Word()
    for _ in range(2000):
        text = "".join(rng.choices([*"ab1 .,'-(\"你कि_", "<unk>"], k=rng.randrange(12)))
        assert word.join(word.split(text)) == " ".join(text.split())


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("(Don't) stop, 3.5.", "( Don't ) stop , 3.5 ."),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया ।"),
        ("我用Python。", "我 用 Python 。"),
    ],
)
def test_words_are_whole_and_have_one_form(text, tokens):
    split = Word().split(text)
    assert list(map(Word().plain, split)) == tokens.split()
    assert all(token in split for token in tokens.split() if len(token) > 1)


@pytest.mark.parametrize("kind", [Word, Whitespace])
def test_the_unknown_token_is_writable_only_if_the_corpus_spells_it(kind):
    plain, spelled = fitted(kind, ["a b"]), fitted(kind, ["a <unk>"])
    assert plain.encode("z")[0] >= plain.outputs
    assert plain.decode(plain.encode("a z b")) == "a b"
    assert spelled.decode(spelled.encode("a z")) == "a <unk>"


@pytest.mark.parametrize("kind", [Word, Bpe, Char])
def test_line_breaks_and_indentation_come_back(kind):
    texts = ["the tide\nturns, slow\n\n(again)", "if x:\n    y = 1\n\tz\nend"]
    tokenizer = kind()
    tokenizer.load_state_dict(fitted(kind, texts).state_dict())
    assert [tokenizer.decode(tokenizer.encode(text)) for text in texts] == texts


def test_the_default_suits_the_corpus():
    chance = random.Random(0)
    words = [
        "".join(chance.choices(["ka", "lo", "mi", "nu", "pe", "ra"], k=6)) for _ in range(3000)
    ]
    agglutinated = [" ".join(words[start : start + 6]) for start in range(0, 3000, 6)]
    for corpus, kind in ((sentences(300), "word"), (words, "char"), (agglutinated, "bpe")):
        tokenizer = fitted(Auto, corpus[20:], max_length=16)
        assert tokenizer.kind == kind
        for text in corpus[:20]:
            assert tokenizer.decode(tokenizer.encode(text)[: tokenizer.max_length]) == text


def test_a_prompt_that_ends_in_an_opening_mark_is_read_as_the_corpus_has_it():
    word = fitted(Word, ['He said, "go on" (twice).'] * 2)
    for prompt in ('He said, "', 'He said, "go on" (', "He said,", "He said, ", 'He said, "go on"'):
        ids = word.opening(prompt)[1]
        assert ids == word.encode('He said, "go on" (twice).')[: len(ids)]
        assert word.decode(ids) == prompt.strip()
