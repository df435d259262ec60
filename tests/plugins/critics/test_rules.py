from pathlib import Path

import pytest

import sparring
from sparring_plugins.critics.rules import Rules
from toys import CPU


@pytest.mark.parametrize(
    ("rule", "good", "near", "far"),
    [
        ({"contains": ["blue sky"]}, "A Blue sky!", "The sky is blue.", "A skyline."),
        ({"avoids": ["cat"]}, "A catalogue.", "A cat.", "Cat, cat."),
        ({"avoids": ["blue", "don't"]}, "Blues.", "Sky-blue.", "Don’t be Blue's."),
        ({"contains": ["C++"]}, "In c++, yes", "Plan C", "None"),
        ({"max_words": 2}, "Hello , there !", "a b c", "a b c d"),
        ({"min_characters": 5}, "abcde", "abc", ""),
        ({"never_matches": [r"\d"]}, "None.", "1", "1 2"),
        ({"balanced": True}, 'He said "it\'s (so)", „ja“.', "(a", '(a] "'),
        ({"matches": ["!$"], "contains": ["天"]}, "天空!", "天空", "空"),
    ],
)
def test_a_score_is_1_for_a_valid_text_and_falls_with_the_distance(rule, good, near, far):
    critic, texts = Rules(Rules.Options(**rule), None, CPU), sparring.Samples([good, near, far])
    scores = critic.score(texts)
    assert 1 == scores[0] > scores[1] > scores[2]
    assert [bool(each) for each in critic.remarks(texts)] == [False, True, True]


@pytest.mark.parametrize(
    ("rule", "told"),
    [
        ({}, "needs a rule"),
        ({"matches": ["("]}, "regular expression"),
        ({"contains": ["red cat"], "avoids": ["Cat"]}, "both needs and avoids"),
    ],
)
def test_rules_that_cannot_be_kept_are_refused(recipe, rule, told):
    with pytest.raises(sparring.UsageError, match=told):
        sparring.check(recipe, {"critics.form": {"use": "rules", **rule}})


@pytest.fixture
def slogan(recipe):
    form = {"use": "rules", "contains": ["zebra", "barn"], "avoids": ["cat"], "max_words": 7}
    search = {"use": "genetic", "population": 30, "steps": 25, "control": False}
    return recipe | {"generator": "markov", "critics": {"form": form}, "stages": {"evolve": search}}


def test_a_search_finds_valid_texts_and_then_improves_them(slogan):
    run = sparring.run(slogan, critics={"long": len})
    log, winners = run.log("evolve"), run.best(30)
    assert "first_fitness" not in log[0]  # no first text was valid
    assert len(winners) > 5 and {each["scores"]["form"] for each in winners} == {1}
    means = [each["fitness"] for each in log if "fitness" in each]
    assert means[-1] > means[0]
    soft = sparring.run(slogan, ["critics.form.at_least=null", "stages.evolve.steps=1"])
    assert min(each["scores"]["form"] for each in soft.best(30)) < 1


def test_a_search_starts_from_drafts(slogan):
    long = "A zebra " + "runs and " * 10 + "sleeps in the barn."
    Path("drafts.txt").write_text(f"\ufeffOur zebra loves its barn.\r\n\r\n{long}\r\n")
    changes = {"stages.evolve": {"start": "drafts.txt", "steps": 1}, "critics.form.max_words": 30}
    run = sparring.run(slogan, changes, critics={"long": len})
    drafts = {each["text"] for each in run.records("ancestry") if each["made_by"] == ["draft"]}
    assert drafts == {"Our zebra loves its barn.", long}
