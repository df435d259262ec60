"""Published models that differ from the usual in one way each."""

import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers

import sparring
from benchmarks.setting import Setting
from sparring_plugins.hf.windows import Pair

SMALL = {"hidden_size": 16, "num_hidden_layers": 1}


def saved(models, tokenizer, model):
    tokenizer = (
        transformers.AutoTokenizer.from_pretrained(models / tokenizer)
        if isinstance(tokenizer, str)
        else tokenizer
    )
    for part in (tokenizer, model):
        part.save_pretrained("model")
    return str(Path("model").resolve())


def with_config(source, **changes):
    path = shutil.copytree(source, Path("model").resolve()) / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return str(path.parent)


def judged_by(graded, **critic):
    recipe = {
        "data": graded | {"rows": 60},
        "generator": {"use": "markov", "group": "up"},
        "stages": {"pretrain": "mle"},
        "metrics": [],
    }
    run = sparring.run(
        recipe
        | {"critics": {"c": {"use": "hf_classifier", **critic}}, "evaluation": {"samples": 4}}
    )
    return sparring.load(run.path)


def writing(corpus, model, **options):
    generator = {"use": "hf_lm", "model": model, "max_length": 8, **options}
    stages = {"pretrain": {"use": "mle", "steps": 1, "batch_size": 4, "keep": "last"}}
    return {
        "data": {"use": "file", "path": str(corpus), "rows": 40},
        "generator": generator,
        "stages": stages,
        "evaluation": {"samples": 4},
    }


def test_a_regression_with_several_outputs_gives_its_own_value(models, graded):
    folder = with_config(models / "topics", problem_type="regression")
    inputs = transformers.AutoTokenizer.from_pretrained(folder)("the owl", return_tensors="pt")
    expected = transformers.AutoModelForSequenceClassification.from_pretrained(folder)(
        **inputs
    ).logits
    found = judged_by(graded, model=folder, label="b").score("the owl")[0]["scores"]["c"]
    assert found == pytest.approx(expected[0, 1].item(), abs=1e-5)


@pytest.mark.parametrize("role", ["grader", "discriminator"])
def test_a_single_label_classifier_takes_a_new_role(models, graded, role):
    folder = with_config(models / "bert", problem_type="single_label_classification")
    run = judged_by(graded, model=folder, role=role, finetune=True, pretrain_rounds=1, round_size=4)
    assert run.score("the owl")[0]["fitness"] is not None


def test_an_encoder_decoder_grades(models, graded):
    sizes = {
        f"{side}_{name}": n
        for side in ("encoder", "decoder")
        for name, n in (("layers", 1), ("attention_heads", 1), ("ffn_dim", 8))
    }
    folder = saved(
        models,
        "bert",
        transformers.BartModel(transformers.BartConfig(vocab_size=99, d_model=8, **sizes)),
    )
    assert judged_by(graded, model=folder, role="grader").summary["critics"]["c"]["qwk"] is not None


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (None, "Who?\n\nThe owl"),
        (
            "{% for m in messages %}{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}",
            "user\nWho?<|end|>assistant\nThe owl<|end|>",
        ),
    ],
)
def test_a_pair_is_kept_apart_and_a_config_needs_no_pad_token(models, graded, template, expected):
    tokenizer = transformers.AutoTokenizer.from_pretrained(models / "gpt2", chat_template=template)
    config = transformers.AutoConfig.from_pretrained(models / "gpt2", num_labels=1)
    folder = saved(models, tokenizer, transformers.GPT2ForSequenceClassification(config))
    run = judged_by(graded, model=folder, pair="Who?")
    critic = sparring.rebuild("critics", part := run.export_critic(), run.registry, run.device)
    critic.load_state_dict(part["model"]["critic"])
    pair = Pair("Who?", [{"role": "user", "content": "Who?"}])
    assert tokenizer.decode(critic.windows._cut("The owl", pair)[0][1]) == expected


def test_a_paired_discriminator_learns_with_its_pair(models, graded, monkeypatch):
    from sparring_plugins.hf.windows import Windows

    pairs, cut = set(), Windows._cut
    monkeypatch.setattr(
        Windows,
        "_cut",
        lambda self, text, pair: pairs.add(pair and pair.text) or cut(self, text, pair),
    )
    judged_by(
        graded,
        model=str(models / "bert"),
        role="discriminator",
        pair_with_group=True,
        pretrain_rounds=1,
        round_size=4,
    )
    assert pairs == {"up"}


def test_a_chat_model_starts_plain_text_as_documents_do_and_stops_at_any_end(models, corpus):
    tokenizer = transformers.AutoTokenizer.from_pretrained(models / "gpt2")
    tokenizer.add_special_tokens({"bos_token": "<|im_start|>", "unk_token": "<|endoftext|>"})
    model = transformers.GPT2LMHeadModel(
        transformers.AutoConfig.from_pretrained(models / "gpt2", vocab_size=len(tokenizer))
    ).eval()
    between = tokenizer.unk_token_id
    tokenizer.add_special_tokens({"pad_token": "<beyond the embeddings>"})
    generator = Setting(writing(corpus, saved(models, tokenizer, model))).generator
    chances = model(torch.tensor([[between]])).logits[0, 0].exp()
    chances[tokenizer.bos_token_id] = 0
    ends = (chances[between] + chances[tokenizer.eos_token_id]) / chances.sum()
    assert generator.log_likelihood(sparring.Samples([""])).exp().item() == pytest.approx(
        ends.item(), rel=1e-4
    )


@pytest.mark.parametrize(
    "config",
    [
        transformers.Mamba2Config(
            vocab_size=400, num_heads=4, head_dim=8, n_groups=1, state_size=4, chunk_size=8, **SMALL
        ),
        transformers.OpenAIGPTConfig(vocab_size=400, n_embd=8, n_layer=1, n_head=1),
    ],
    ids=["a config with infinity", "no cache object"],
)
def test_it_trains_and_opens_again(models, corpus, config):
    folder = saved(models, "gpt2", transformers.AutoModelForCausalLM.from_config(config))
    run = sparring.run(writing(corpus, folder))
    assert sparring.load(run.path).sample(3, seed=0) == run.sample(3, seed=0)


def test_a_space_at_a_prompts_end_is_left_to_the_next_word(models, corpus):
    run = sparring.run(writing(corpus, str(models / "gpt2")))
    assert run.sample(4, prompt="The owl ", seed=0) == run.sample(4, prompt="The owl", seed=0)
    assert run.recipe_data()["stages"]["pretrain"]["lr"] == 5e-5
