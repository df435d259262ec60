import math
import shutil

import pytest
import torch
import transformers

import sparring
from benchmarks.setting import Setting


@pytest.fixture
def steering(recipe, models):
    generator = {"use": "hf_lm", "model": str(models / "gpt2"), "max_length": 10}
    return recipe | {
        "generator": generator,
        "critics": {},
        "stages": {"pretrain": {"use": "mle", "steps": 0}},
    }


def test_greedy_cached_decoding_equals_the_librarys(steering, models):
    model = transformers.AutoModelForCausalLM.from_pretrained(models / "gpt2")
    tokenizer = transformers.AutoTokenizer.from_pretrained(models / "gpt2")
    ids = torch.tensor([[0, *tokenizer.encode("The red owl")]])
    expected = model.generate(
        ids, attention_mask=torch.ones_like(ids), max_length=11, do_sample=False
    )[0]
    found = sparring.run(steering).sample(2, prompt="The red owl", temperature=0)
    assert found == [tokenizer.decode(expected, skip_special_tokens=True)] * 2


def test_training_and_measuring_use_different_prompts_and_reward_neither(steering):
    changes = {
        "generator.prompts": ["The", "A red cat"],
        "generator.held_out_prompts": ["One owl"],
        "generator.min_length": 8,
    }
    assert all(
        each["text"].startswith("One owl") for each in sparring.run(steering, changes).samples()
    )
    generator = Setting(steering, changes).generator
    samples = generator.sample(40, sparring.Stream(0))
    tokens = samples.tokens(generator.tokenizer)
    assert set(tokens.given.tolist()) == {1, 3}
    assert tokens.lengths.min() >= 8
    assert ((generator.log_probs(samples) != 0) == tokens.predicted).all()


def test_the_weights_are_saved_only_once_they_have_changed(steering, models):
    shutil.copytree(models / "gpt2", "model")
    run = sparring.run(
        steering,
        {"generator.model": "model", "stages.more": {"use": "mle", "steps": 30, "lr": 0.005}},
    )
    sizes = [
        path.stat().st_size for path in sorted(run.path.glob("checkpoints/*/generator.safetensors"))
    ]
    assert sizes[0] < 1000 < sizes[1]
    before, after = (each["metrics"]["nll"] for each in run.summary["stages"].values())
    assert after < before - 1
    expected = run.sample(3, seed=0)
    shutil.rmtree("model")
    assert sparring.load(run.path).sample(3, seed=0) == expected


def test_lm_perplexity_is_the_librarys_loss(steering, models):
    changes = {
        "generator": "markov",
        "evaluation.samples": 1,
        "metrics": [{"use": "lm_perplexity", "model": str(models / "gpt2")}],
    }
    run = sparring.run(steering, changes)
    ids = torch.tensor(
        [
            [
                0,
                *transformers.AutoTokenizer.from_pretrained(models / "gpt2").encode(
                    run.samples()[0]["text"]
                ),
            ]
        ]
    )
    loss = transformers.AutoModelForCausalLM.from_pretrained(models / "gpt2")(ids, labels=ids).loss
    assert run.summary["stages"]["pretrain"]["metrics"]["lm_perplexity"] == pytest.approx(
        math.exp(loss.item()), rel=1e-4
    )
