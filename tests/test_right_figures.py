"""Runs whose figures once misled, each with the right value."""

import json
import math
import random
from pathlib import Path

import numpy as np
import pytest

import sparring
from benchmarks import calibration
from benchmarks.search import write_corpus
from sparring.kit import on_steps
from sparring_plugins.metrics.bleu import Bleu
from sparring_plugins.text.copying import copied
from sparring_plugins.tokenizers.word import Word
from toys import critic_of, dataset_of, plugin, sentences

PLAIN = {"generator": "markov", "critics": None, "stages": {"pretrain": "mle"}}


def with_critic(recipe, function, generator="markov", **stages):
    changes = {
        "generator": generator,
        "critics": {"toy": "toy"},
        "stages": {"pretrain": "mle", **stages},
    }
    return sparring.run(
        recipe | changes,
        ["evaluation.samples=200"],
        plugins=[plugin(critics={"toy": critic_of(function)})],
    )


def held_out(train, valid, **options):
    tokenizer = Word(Word.Options(**options))
    tokenizer.fit(train)
    examples = [[sparring.Example(text) for text in each] for each in (train, valid, [])]
    return sparring.Dataset(None, sparring.Corpus(*examples), tokenizer)


def test_an_unknown_word_keeps_its_place_in_a_reference():
    data = held_out(["one gull cries"], ["one huge grey gull never cries"])
    evidence = sparring.Evidence(sparring.Samples(["one gull cries"]), None, data, "valid", 1, None)
    assert Bleu().measure(evidence)["bleu_2"] == pytest.approx(math.sqrt(0.1 / 2) / math.e)


def test_a_discriminator_is_shown_no_real_text_with_a_word_missing():
    train = ["one gull cries", "one gull dives"]
    assert held_out(train, [*train, "one huge gull"]).rewritten("valid").texts == train
    assert [
        len(e.split()) for e in held_out(train, ["one huge gull"]).rewritten("valid").texts
    ] == [3]


def test_a_perplexity_says_how_many_tokens_it_leaves_out(recipe, cli):
    run = sparring.run(recipe | PLAIN, ["tokenizer.vocab_size=12"])
    share = run.summary["stages"]["pretrain"]["metrics"]["uncounted"]
    assert share == pytest.approx(run.summary["data"]["unknown_share"])
    assert f"{share:.0%} of held-out tokens" in cli("check", run.path / "recipe.yaml").stdout


def test_copied_sentences_and_passages_count():
    long = "the tide came in over the long flat sands before any of the boats were home"
    data = dataset_of(["A gull cries.", "six small boats lie at anchor", long], Word())
    texts = [
        "a gull CRIES",
        "A gull cries. Nobody hears it.",
        "look six small boats lie at anchor now",
        f"{long[:59]} x y z w",
        "a gull dives",
    ]
    assert copied(texts, data).tolist() == pytest.approx([1, 3 / 6, 6 / 8, 13 / 17, 0])


def test_empty_texts_are_called_empty(recipe):
    learn = {"use": "reinforce", "steps": 60, "rollouts": 0, "lr": 0.2}
    run = with_critic(
        recipe,
        lambda text: -len(text.split()),
        recipe["generator"],
        pretrain={"use": "mle", "steps": 0},
        learn=learn,
    )
    metrics = run.summary["stages"]["learn"]["metrics"]
    assert metrics["empty"] > 0.9
    assert "are empty" in " ".join(run.summary["verdict"])
    assert "better" not in [each["outcome"] for each in run.summary["findings"]]


def test_an_unscorable_text_is_never_among_the_best(recipe, cli):
    search = {"use": "genetic", "steps": 1, "population": 40, "crossover": [], "mutation": []}
    run = with_critic(recipe, lambda text: 1.0 if "owl" in text else None, evolve=search)
    best = [each["text"] for each in run.best(40)]
    assert 0 < len(best) < 20
    assert all("owl" in text for text in best)
    assert run.summary["findings"][0]["wins"] <= len(best)


def test_texts_that_differ_in_case_spacing_or_punctuation_stay_in_one_split():
    texts = list(dict.fromkeys(sentences(200)))
    forms = [form for t in texts for form in (t, t[:-1], t.upper(), f"“{t}”", t.replace(" ", "  "))]
    corpus = sparring.Corpus.divide(list(map(sparring.Example, forms)))
    for split in (corpus.valid, corpus.test):
        assert len(split) == 5 * len({each.text for each in split} & set(texts)) > 0


def test_figures_side_by_side_compare(recipe, finished):
    write_corpus(Path("zipf.txt"), 400)
    still = {"use": "best_of_n", "steps": 1, "population": 100}
    changes = PLAIN | {"fitness": "constant", "stages": {"pretrain": "mle", "keep": still}}
    run = sparring.run(
        recipe | changes, ["evaluation.samples=1000", "tokenizer.max_length=40"], data="zipf.txt"
    )
    table = run.table()
    for key in ("self_bleu_2", "distinct_2"):
        assert table[key]["keep"] == pytest.approx(table[key]["pretrain"], abs=0.06)
    assert list(table["perplexity"]) == ["pretrain"]
    table = finished.table()  # its discriminator learns in every stage
    assert (list(table["fitness"]), len(table["score/topic"])) == (["evolve"], 3)


def test_two_stages_cannot_both_follow_one(recipe):
    with pytest.raises(sparring.UsageError, match="'adversarial' follows 'pretrain' already"):
        sparring.check(
            recipe, ["stages.adversarial.after=pretrain", "stages.evolve.after=pretrain"]
        )


def test_a_stage_that_cannot_take_one_step_is_refused(recipe):
    with pytest.raises(sparring.UsageError, match="one step takes at least"):
        sparring.check(recipe, ["stages.adversarial.critic_calls=40"])
    with pytest.raises(sparring.UsageError, match="one step takes more than 5 "):
        sparring.run(recipe, ["stages.adversarial={use: maligan, critic_calls: 5}"])


def test_the_best_weights_may_be_the_first(recipe):
    stages = {
        "pretrain": recipe["stages"]["pretrain"],
        "spoil": {"use": "mle", "steps": 3, "lr": 9},
    }
    run = sparring.run(recipe | {"stages": stages, "critics": None})
    assert len(set(run.table()["nll"].values())) == 1
    assert "No step lowered the validation loss" in " ".join(run.summary["verdict"])


def graded_kappa(recipe, groups, step=1.0):
    chance = random.Random(0)
    rows = [" ".join(sentences(3, n)) for n in range(1200)]
    lines = [
        json.dumps({"text": t, "y": t.count("owl") * step, "g": chance.randrange(groups)})
        for t in rows
    ]
    Path("rows.jsonl").write_text("\n".join(lines))
    changes = PLAIN | {"critics": {"g": "tfidf"}, "metrics": []}
    return sparring.run(
        recipe | changes, ["data.label=y", "data.group=g"], data="rows.jsonl"
    ).summary["critics"]["g"]["qwk"]


def test_small_groups_share_a_scale_and_kappa_is_on_the_labels_steps(recipe):
    whole = graded_kappa(recipe, 1)
    assert whole > 0.9
    assert graded_kappa(recipe, 300) == pytest.approx(whole, abs=0.03)
    assert graded_kappa(recipe, 1, step=0.5) == pytest.approx(whole)
    assert on_steps(np.array([0.9, 1.3, 9]), np.array([1, 1.5, 2.5])).tolist() == [1, 1.5, 2.5]


def test_long_texts_are_learned_and_written_in_whole_sentences(recipe):
    Path("long.txt").write_text("\n".join(" ".join(sentences(12, n)) for n in range(200)))
    run = sparring.run(
        recipe | PLAIN, ["tokenizer.max_length=30", "evaluation.samples=100"], data="long.txt"
    )
    assert run.summary["data"]["cut"] == {"longer than 30 tokens": 200}
    texts = run.sample(100, seed=0) + [each["text"] for each in run.samples()]
    assert sum(text.endswith(".") for text in texts) >= 196


def test_score_gives_a_line_for_each_row_and_tells_of_a_cut(finished, cli):
    Path("mine.txt").write_text(f"The owl sleeps.\n\n{' '.join(sentences(9))}\n")
    result = cli("score", finished.path, "mine.txt")
    assert [json.loads(e)["fitness"] is None for e in result.stdout.splitlines()] == [
        False,
        True,
        False,
    ]
    assert "real, of 1 text(s): it read only the first 14 tokens" in result.stderr


def test_a_control_gets_every_call_that_made_the_population(recipe):
    broad = {"use": "best_of_n", "steps": 3, "population": 20}
    run = with_critic(recipe, len, broad=broad, evolve=broad | {"use": "genetic"})
    stages, (finding,) = run.summary["stages"], run.summary["findings"]
    assert (
        finding["control_calls"]
        == stages["broad"]["critic_calls"] + stages["evolve"]["critic_calls"]
    )


def test_critics_that_know_nothing_are_not_said_to_help():
    write_corpus(Path("zipf.txt"), 300)
    results = list(calibration.study(Path("zipf.txt").resolve(), 20, samples=100))
    assert len([found for _, _, found in results if found]) <= 2


def test_a_real_gain_is_found_and_its_direction_counts(recipe):
    write_corpus(Path("zipf.txt"), 300)
    recipe["data"]["path"] = "zipf.txt"
    for weight in (1, -1):
        learn = {
            "use": "reinforce",
            "steps": 60,
            "rollouts": 0,
            "fitness": {"use": "sum", "weights": {"toy": weight}},
        }
        finding = with_critic(recipe, lambda text: text.count("e"), learn=learn).summary[
            "findings"
        ][1]
        assert (finding["against"], finding["outcome"]) == ("pretrain", "better")
        assert weight * (finding["after"] - finding["before"]) > 0


def test_measure_gives_nltks_figures_for_anyones_texts(cli):
    from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

    texts, references = (
        ["the owl 's hen sings .", "a zebra hides"],
        ["The owl's hen hides.", "a fox hides"],
    )
    Path("texts.txt").write_text("\n".join(texts))
    Path("real.csv").write_text("text\n" + "\n".join(references))
    tokens = [["the", "owl", "'s", "hen", "hides", "."], ["a", "fox", "hides"]]
    scores = [
        sentence_bleu(tokens, t.split(), [1 / 3] * 3, SmoothingFunction().method1) for t in texts
    ]
    found = json.loads(
        cli("measure", "texts.txt", "--references", "real.csv", "tokenizer.lowercase=true").stdout
    )
    assert found["bleu_3"] == pytest.approx(np.mean(scores))
    assert found == sparring.measure(texts, references, ["tokenizer.lowercase=true"])


def test_a_page_names_files_and_not_their_folders(finished, corpus):
    page = (finished.path / "report.html").read_text()
    assert (corpus.name in page, corpus.parent.name in page) == (True, False)
