"""Corpora that are not short English sentences, under default settings."""

import html
import random
import unicodedata
from pathlib import Path

import pytest

import sparring
from sparring.recipes.registry import Registry
from toys import sentences

LANGUAGES = {
    "russian": (
        "Кошка Собака Лиса Сова",
        "спит бежит поёт прячется",
        "дома днём ночью рядом",
        " ",
        ". ",
    ),
    "arabic": (
        "القطة الكلب الثعلب البومة",
        "تنام تركض تغني تختبئ",
        "هنا هناك ليلاً نهاراً",
        " ",
        "؟ ",
    ),
    "hindi": ("बिल्ली कुत्ता लोमड़ी उल्लू", "घर जंगल बगीचे कमरे", "सोती दौड़ती गाती छिपती", " ", "। "),
    "chinese": (
        "小猫 黑狗 狐狸 老鹰",
        "在家里 在河边 在树下 在山上",
        "睡觉 跑步 唱歌 吃饭",
        "",
        "。",
    ),
    "japanese": (
        "猫は 犬は キツネは フクロウは",
        "家で 川辺で 木の下で 山で",
        "寝ます 走ります 歌います 食べます",
        "",
        "。",
    ),
}
BRIEF = {
    "stages": {
        "pretrain": {"steps": 5},
        "adversarial": {"steps": 1},
        "evolve": {"steps": 2, "population": 8},
    },
    "evaluation.samples": 8,
    "critics.real.pretrain_rounds": 1,
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_other_scripts_work_from_tokens_to_the_report(language):
    *parts, space, stop = LANGUAGES[language]
    chance = random.Random(0)

    def sentence():
        return space.join(chance.choice(part.split()) for part in parts) + stop

    texts = [(sentence() + sentence() + sentence()).strip() for _ in range(150)]
    assert all(len(sparring.split_sentences(text)) == 3 for text in texts)
    Path("texts.txt").write_text("\n".join(texts), encoding="utf-8")
    stages = {"evolve": {"use": "genetic", "steps": 3, "population": 10}}
    recipe = {
        "generator": {"use": "markov", "sentences": 3},
        "critics": {"topic": "kmeans"},
        "stages": stages,
    }
    run = sparring.run(recipe, data="texts.txt")
    known = {each.strip() for text in texts for each in sparring.split_sentences(text)}
    written = [
        each.strip() for text in run.sample(30, seed=0) for each in sparring.split_sentences(text)
    ]
    assert sum(each in known for each in written) > 0.7 * 90
    best = run.best(1)[0]
    assert (" " in best["text"]) == bool(space)
    assert best["scores"]["topic"] > 0.3
    assert best["text"] in html.unescape((run.path / "report.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "texts",
    [
        sentences(5),
        [" ".join(sentences(40, seed)) for seed in range(30)],
        [f"<s> <unk> {text} </s> <pad> [SEP] ___END__ ___BEGIN__" for text in sentences(60)],
    ],
    ids=["fewer than a batch or the clusters", "paragraphs", "special tokens"],
)
def test_the_quickstart_takes_them(texts, cli):
    Path("texts.txt").write_text("\n".join(texts))
    run = sparring.run("quickstart", BRIEF, data="texts.txt")
    assert run.summary["data"]["texts"] == len(texts)
    tokenizer = run.generator().tokenizer
    assert tokenizer.decode(tokenizer.encode(texts[0] if len(texts) > 5 else "The")) in (
        texts[0],
        "The",
    )
    assert cli("sample", run.path, "--prompt", "", "-n", 3).stdout.count("\n") == 3
    assert cli("sample", run.path, "--prompt", "Zyzzyva 猫", "-n", 1).stdout.startswith(
        "Zyzzyva 猫"
    )
    too_long = cli("sample", run.path, "--prompt", "the " * 50)
    assert (too_long.exit_code, "Shorten it" in too_long.stderr) == (2, True)


@pytest.mark.parametrize("name", ["word", "whitespace", "char", "bpe"])
def test_random_text_survives_a_round_trip(name):
    chance = random.Random(name)
    alphabet = "ab Z9 ,.'-\"()<>/ éß Жж ع ि्क 猫。ー😀\u200d_"
    texts = [
        " ".join("".join(chance.choices(alphabet, k=chance.randint(1, 30))).split())
        for _ in range(400)
    ]
    texts = [unicodedata.normalize("NFC", text) for text in texts]
    tokenizer = Registry().find("tokenizers", name).value()
    tokenizer.fit(texts)
    assert [tokenizer.decode(tokenizer.encode(text)) for text in texts] == texts
    assert tokenizer.join(tokenizer.split("new ñ 犬")) == "new ñ 犬"
