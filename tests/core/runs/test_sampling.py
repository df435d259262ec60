import shutil
from pathlib import Path

import pytest
import torch

import sparring
from benchmarks.setting import Setting
from toys import assert_frequencies, enumerable

RNG = sparring.Stream(0)


@pytest.mark.parametrize("kind", ["lstm", "markov"])
@pytest.mark.parametrize("limits", [{"top_k": 2}, {"top_p": 0.6}, {"top_k": 3}])
def test_top_k_and_top_p_draw_from_the_likeliest_tokens_in_proportion(kind, limits):
    generator, _, texts = enumerable(kind)
    steps = generator.log_probs(texts).detach().exp()
    tokens, chances = texts.tokens(generator.tokenizer), {}
    paths = [row[:n] for row, n in zip(tokens.ids.tolist(), tokens.steps.tolist(), strict=True)]
    for path, own in zip(paths, steps.tolist(), strict=True):
        for place, token in enumerate(path):
            chances.setdefault(tuple(path[:place]), {})[token] = own[place]

    def narrowed(prefix, token):
        kept = {}
        for each, chance in sorted(chances[prefix].items(), key=lambda each: -each[1]):
            if len(kept) < limits.get("top_k", 9) and sum(kept.values()) < limits.get("top_p", 2):
                kept[each] = chance
        return kept.get(token, 0) / sum(kept.values())

    expected = [
        torch.tensor([narrowed(tuple(path[:n]), e) for n, e in enumerate(path)]).prod().item()
        for path in paths
    ]
    drawn = generator.within(sparring.Limits(**limits)).sample(4000, RNG).texts
    assert_frequencies(drawn, texts.texts, expected)


@pytest.mark.parametrize("sentences", [None, 2])
@pytest.mark.parametrize("name", ["lstm", "fnet", "fnet_vae", "fnet_autoencoder", "hf_lm"])
def test_the_top_token_is_the_greedy_one(name, sentences, recipe, tiny_parts):
    chosen = {"use": name, "sentences": sentences, **tiny_parts["generators"][name]}
    generator = Setting(
        recipe | {"generator": chosen, "critics": {}, "stages": {"s": "mle"}}
    ).generator
    greedy = generator.sample(3, sparring.Stream(1), temperature=1e-7).texts
    assert generator.within(sparring.Limits(top_k=1)).sample(3, sparring.Stream(1)).texts == greedy


def test_a_length_may_be_shorter_or_longer_than_in_training(finished, cli):
    short = cli("sample", finished.path, "--max-length", 3, "--top-p", 0.9, "-n", 30).stdout
    assert max(len(line.split()) for line in short.splitlines()) == 3
    split = finished.generator().tokenizer.split
    assert 14 < max(map(len, map(split, finished.sample(200, max_length=40, temperature=3)))) <= 40


def test_new_and_unique_texts_need_no_corpus_and_the_run_holds_none(recipe, corpus, cli):
    shutil.copy(corpus, "mine.txt")
    changes = {"generator": "markov", "critics": {}, "stages": {"s": "mle"}}
    run = sparring.run(recipe | changes, ["tokenizer.lowercase=true"], data="mine.txt")
    train = {each.text.lower() for each in run.recipe().settings.data.build().load().train}
    Path("mine.txt").unlink()
    assert train & set(run.sample(100, seed=0))
    texts = cli("sample", run.path, "--new", "--unique", "-n", 300).stdout.splitlines()
    assert len(set(texts)) == 300 and not train & set(texts)
    assert b"sleeps" not in (run.path / "fingerprints.npy").read_bytes()
    result = cli("sample", run.path, "--unique", "--temperature", 0, "-n", 30)
    assert result.exit_code == 2
    assert f"Only {len(result.stdout.splitlines())} of 30 texts" in result.stderr


def test_guiding_by_a_critic_that_ignores_length_keeps_the_lengths(recipe):
    class Long(sparring.Critic.of(len)):
        ignores_length = True

    recipe |= {"generator": "markov", "critics": {}, "stages": {"s": "mle"}}
    words = []
    for critic in (len, Long):
        run = sparring.run(recipe, critics={"c": critic})
        plain, guided = (" ".join(run.sample(400, guided=n, seed=0)).split() for n in (1, 5))
        words.append(len(guided) / len(plain))
    assert words[0] > 1.2 and words[1] == pytest.approx(1, abs=0.05)
