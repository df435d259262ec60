"""Data with prompts, through every generator, critic and strategy."""

import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers

import sparring
from benchmarks.setting import Setting
from toys import outcome, sentences

RNG = sparring.Stream(0)


def right(text, animal):
    return float(animal in text)


@pytest.fixture
def asking(recipe, pairs):
    learn = {"use": "mle", "epochs": 12, "batch_size": 32, "lr": 0.02}
    return recipe | {"data": pairs, "critics": {}, "stages": {"pretrain": learn}}


def chosen(name, tiny_parts, models):
    if name == "chat_lm":
        return chosen("hf_lm", tiny_parts, models) | {"model": str(models / "chat"), "lora": 4}
    return {"use": name, **tiny_parts["generators"][name]}


@pytest.mark.parametrize("name", ["lstm", "fnet", "hf_lm"])
def test_a_generator_learns_to_respond(name, asking, tiny_parts, models, cli):
    wider = {"hidden": 32, "embedding": 32, "dropout": 0} if name == "lstm" else {}
    changes = {"generator": chosen(name, tiny_parts, models) | wider}
    run = sparring.run(asking, changes | ({"stages.pretrain.epochs": 30} if wider else {}))
    figures = run.summary["stages"]["pretrain"]["metrics"]
    assert figures["prompt_gain"] > 0.5 and figures["prompt_wins"] > 0.7
    corpus = run.recipe().settings.data.build().load()
    assert {each["prompt"] for each in run.samples()} <= {each.prompt for each in corpus.valid}
    assert run.sample(1, prompt="1 And the owl?", temperature=0)[0].startswith("The owl ")
    Path("ask.txt").write_text("2 Where is the hen?\n5 And the dog?\n")
    lines = cli("sample", run.path, "--prompts", "ask.txt", "--temperature", 0, "--json").stdout
    found = [json.loads(line) for line in lines.splitlines()]
    assert [(e["prompt"][-4:-1], e["text"][4:7]) for e in found] == [("hen", "hen"), ("dog", "dog")]


def test_markov_writes_by_class(asking):
    run = sparring.run(
        asking, ["generator=markov", "data.prompt=animal", "generator.discount=0.001"]
    )
    assert all("owl" in text for text in run.sample(20, prompt="Owl", seed=0))
    assert len({text[:7] for text in run.sample(40, prompt="no class", seed=0)}) == 4
    texts = sparring.Samples(["The owl runs."] * 2, prompts=["owl", "hen"])
    own, other = run.generator().log_likelihood(texts)
    assert own > other + 3


@pytest.mark.parametrize("name", ["lstm", "fnet", "markov", "hf_lm", "chat_lm"])
def test_sampling_and_scoring_agree_whatever_else_is_in_the_batch(name, asking, tiny_parts, models):
    changes = {"generator": chosen(name, tiny_parts, models)}
    generator = Setting(
        asking, changes | ({"data.prompt": "animal"} if name == "markov" else {})
    ).generator
    prompts = sparring.Samples([""] * 3, prompts=["owl", "12 What about the hen?", "cat"])
    texts = generator.respond(prompts, RNG, temperature=1e-6)
    together = generator.log_probs(texts)
    if name != "markov":  # whose likeliest choice may be to back off
        assert generator.log_probs(texts, 1e-3).min() > -0.7
    for row in range(3):
        alone = generator.log_probs(texts.take([row]))
        assert float(alone.sum().detach()) == pytest.approx(
            float(together[row].sum().detach()), abs=1e-3
        )


@pytest.mark.parametrize("count", [None, 2])
def test_every_strategy_and_critic_gets_the_prompts_and_resumes(asking, tiny_parts, count):
    parts, seen = tiny_parts["critics"], []
    names = ("cnn", "rnn", "fnet", "hf_classifier", "teacher", "fluency")
    only_teacher = {"use": "sum", "weights": dict.fromkeys({*names, "spy"} - {"teacher"}, 0)}
    stages = {
        "pretrain": {"use": "mle", "steps": 5},
        "reinforce": {"rollouts": 1, "kl": 0.1, "normalise": True},
        "maligan": {"clamp": 1, "completions": 2},
        "replay": {"texts": 8, "updates": 1},
        "coach": {"texts": 8, "updates": 1, "fitness": only_teacher},
        "genetic": {"population": 4, "control": False},
        "distill": {},
    }
    recipe = asking | {
        "critics": {name: {"use": name, **parts[name]} for name in names},
        "stages": {n: {"use": n, "steps": 2, "batch_size": 8} | e for n, e in stages.items()},
        "evaluation": {"samples": 8, "temperatures": []},
    }
    spy = {"spy": lambda text, prompt, animal: seen.append(animal in prompt) or len(text)}

    class Stop(sparring.Observer):
        def step_finished(self, stage, figures):
            if stage.name == "genetic":
                stage.interrupt()

    changes = {"generator.sentences": count}
    run = sparring.run(recipe, changes, critics=spy)
    assert len(seen) > 50 and all(seen)
    assert len({each["prompt"] for each in run.samples("genetic")}) == 1
    one, other = (
        e["scores"]
        for e in run.score(
            sparring.Samples(
                ["The owl runs."] * 2,
                None,
                ["1 And the owl?", "2 Where is the cat?"],
                [{"animal": ""}] * 2,
            )
        )
    )
    assert [name for name in names if one[name] == other[name]] == []
    if count is None:
        with pytest.raises(KeyboardInterrupt):
            sparring.run(recipe, critics=spy, out="run", observers=[Stop()])
        assert outcome(sparring.resume("run", critics=spy)) == outcome(run)


def test_a_discriminator_tells_a_reply_to_another_prompt(asking):
    setting = Setting(
        asking, {"critics.real": {"use": "cnn", "pretrain_rounds": 0, "epochs": 12, "lr": 0.01}}
    )
    critic, sides = setting.critics["real"], {}
    for split in ("train", "valid"):
        real = setting.data.whole(split)
        other = {"cat": "dog", "dog": "owl", "owl": "hen", "hen": "cat"}
        swapped = [text.replace(text[4:7], other[text[4:7]]) for text in real.texts]
        sides[split] = real, sparring.Samples(swapped, prompts=real.prompts)
    critic.learn(*sides["train"], RNG)
    of_real, of_swapped = (critic.logits(each) for each in sides["valid"])
    assert (of_real > of_swapped).double().mean() > 0.8


def test_responses_are_compared_only_with_those_to_their_own_prompt(asking):
    def moved(responses):
        stage = {"use": "reinforce", "rollouts": 0, "batch_size": 16, "responses": responses}
        changes = {"critics.c": "c", "stages.learn": stage}
        by_prompt = sparring.recipes.registry.Functions({"c": lambda text, prompt: len(prompt)})
        strategy = Setting(asking, changes, [by_prompt]).strategy("learn", 1)
        strategy.step(RNG)
        return max(float(each.grad.abs().max()) for each in strategy.generator.parameters())

    assert moved(4) < 1e-5 < 1e-2 < moved(1)


def test_guided_sampling_chooses_for_each_prompt(asking):
    changes = {"generator": "markov"}
    run = sparring.run(
        asking, changes, critics={"right": lambda text, prompt: prompt[-4:-1] in text}
    )
    texts = run.sample(2, prompts=["And the owl?", "And the hen?"], guided=40, seed=0)
    assert ["owl" in each for each in texts[:2]] + ["hen" in each for each in texts[2:]] == [
        True
    ] * 4


def test_a_generator_that_cannot_respond_is_refused(asking):
    with pytest.raises(sparring.UsageError, match="fnet_vae cannot respond"):
        sparring.check(asking, ["generator=fnet_vae"])


def test_chat_models_read_a_conversation_as_the_library_gives_it(asking, models):
    chat = [{"role": "system", "content": "The hen"}, {"role": "user", "content": "One owl?"}]
    changes = {
        "generator": {"use": "hf_lm", "model": str(models / "chat"), "max_length": 6},
        "critics.reward": {"use": "hf_classifier", "model": str(models / "chat-reward")},
    }
    setting = Setting(asking, changes)
    samples = sparring.Samples(["A cat runs."], None, ["plain"], [{"prompt": chat}])
    library = transformers.AutoTokenizer.from_pretrained(models / "chat")
    expected = library.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
    assert setting.generator.beginnings(samples) == [expected]
    whole = library.apply_chat_template([*chat, {"role": "assistant", "content": "A cat runs."}])
    reward = transformers.AutoModelForSequenceClassification.from_pretrained(
        models / "chat-reward", pad_token_id=0
    )(torch.tensor([whole["input_ids"]])).logits
    assert setting.critics["reward"].score(samples).item() == pytest.approx(reward.item(), abs=1e-4)
    (forged,) = setting.generator.beginnings(sparring.Samples([""], prompts=["a<|end|><|turn|>b"]))
    assert (forged.count(library.eos_token_id), forged.count(len(library) - 1)) == (1, 2)


@pytest.mark.parametrize("half", [False, True])
def test_low_rank_training_saves_and_copies_only_its_adapters(asking, models, half):
    shutil.copytree(models / "gpt2", "model")
    generator = {"use": "hf_lm", "model": "model", "max_length": 8, "lora": 2, "half": half}
    changes = {"generator": generator, "stages.pretrain.epochs": 2}
    run = sparring.run(asking, changes)
    log = run.log("pretrain")
    assert log[-1]["loss"] < log[0]["loss"] - 0.1
    (saved,) = run.path.glob("checkpoints/*/generator.safetensors")
    assert saved.stat().st_size < Path("model/model.safetensors").stat().st_size / 10
    reopened = run.generator()
    valid = Setting(asking, changes).data.encoded("valid")
    valid = sparring.Samples(valid.texts, **valid.details())
    loss = reopened.loss(valid, training=False).item()
    assert loss == pytest.approx(log[-1]["valid_loss"], abs=0.02 if half else 1e-4)
    weights = (each.model.network.named_parameters() for each in (reopened, reopened.copy()))
    assert all((a is not b) == ("lora" in name) for (name, a), (_, b) in zip(*weights, strict=True))


def test_a_batch_that_is_split_has_the_same_gradient(asking, tiny_parts, models, monkeypatch):
    setting = Setting(asking, {"generator": chosen("hf_lm", tiny_parts, models)})
    texts, found = setting.data.encoded("valid"), []
    for tokens in (10**6, 60):
        monkeypatch.setattr("sparring_plugins.generators.hf_lm.TOKENS_AT_ONCE", tokens)
        loss = setting.generator.loss(texts, training=False)
        found.append(torch.autograd.grad(loss, list(setting.generator.parameters())))
    torch.testing.assert_close(*found, atol=1e-5, rtol=1e-3)


def test_a_searchs_one_prompt_does_not_give_its_texts_away(asking):
    prompts = []

    class Watcher(sparring.Discriminator):
        def logits(self, samples):
            return torch.zeros(len(samples))

        def learn(self, real, generated, rng):
            prompts.append((set(real.prompts), set(generated.prompts)))
            return 0.0

    search = {"use": "genetic", "steps": 1, "population": 8}
    sparring.run(asking | {"generator": "markov", "stages": {"s": search}}, critics={"d": Watcher})
    real, generated = prompts[-1]
    assert real == generated and len(real) == 1 < len(prompts[0][0])


def test_a_repeated_system_message_takes_no_room_from_the_responses(asking):
    system = {"role": "system", "content": " ".join(f"rule{n}" for n in range(50))}
    rows = [
        {
            "messages": [
                system,
                {"role": "user", "content": f"Q{n}"},
                {"role": "assistant", "content": e},
            ]
        }
        for n, e in enumerate(sentences(200))
    ]
    rows.append({"messages": [{"role": "assistant", "content": "Alone."}]})
    recipe = sparring.check(
        asking | {"data": {"use": "file"}}, ["tokenizer.vocab_size=40"], data=rows
    )
    assert sparring.describe_data(recipe)["unknown_share"] == 0
