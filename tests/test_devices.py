"""No mix of parts puts tensors of two devices together. This needs no GPU."""

from contextlib import nullcontext, suppress

import pytest
import torch

import sparring
from pretend_gpu import GPU, PretendGpu
from sparring.recipes.registry import Registry

ON_NO_DEVICE = {
    ("generators", "chat"),
    ("generators", "saved"),
    ("critics", "chat"),
    ("critics", "rules"),
}
GENERATORS, CRITICS = (
    [name for name in Registry().names(kind) if (kind, name) not in ON_NO_DEVICE]
    for kind in ("generators", "critics")
)
STAGES = {
    "mle": {},
    "reinforce": {"rollouts": 1, "kl": 0.1, "mle_steps": 1},
    "maligan": {"clamp": 3, "completions": 2},
    "genetic": {
        "population": 4,
        "mutation": ["resample", "insert", "neighbour"],
        "fitness": {"use": "sum", "weights": {"kmeans": 0}},
    },
    "distill": {},
    "replay": {"texts": 4, "updates": 1},
}


@pytest.fixture(params=["pretend", pytest.param("cuda", marks=pytest.mark.gpu)])
def second_device(request, monkeypatch):
    if request.param == "pretend":
        for module in ("training.models", "runs.run"):
            monkeypatch.setattr(f"sparring.{module}.pick_device", lambda name: GPU)
    with PretendGpu() if request.param == "pretend" else nullcontext():
        yield


def test_the_pretend_gpu_raises_where_a_real_one_does():
    with PretendGpu():
        there, here = torch.nn.Linear(2, 2).to(GPU)(torch.ones(2, 2, device=GPU)), torch.ones(2)
        assert (there.device, there.cpu().device) == (GPU, here.device)
        assert (there[torch.tensor([0])] * here.sum() + here.to(there)).device == GPU
        for wrong in (lambda: there / here, lambda: here[there.long() * 0], there.detach().numpy):
            with pytest.raises((RuntimeError, TypeError), match=r"two devices|GPU tensor"):
                wrong()


class Interrupter(sparring.Observer):
    def step_finished(self, stage, figures):
        if stage.step == 1 and stage.name in ("mle", "reinforce", "replay", "coach"):
            stage.interrupt()


@pytest.mark.parametrize("sentences", [None, 2])
@pytest.mark.parametrize("generator", GENERATORS)
def test_each_generator_meets_every_critic_under_every_strategy(
    generator, sentences, tiny_parts, graded, second_device
):
    names = ["mle", "genetic"] if generator == "uniform" else STAGES
    recipe = {
        "data": graded | {"only_group": "up", "rows": 80},
        "tokenizer": {"max_length": 10},
        "generator": {
            "use": generator,
            "sentences": sentences,
            **tiny_parts["generators"][generator],
        },
        "critics": {
            name: {"use": name, "retries": 0, **tiny_parts["critics"][name]} for name in CRITICS
        },
        "stages": {
            name: {"use": name, "steps": 2, "batch_size": 4, **STAGES[name]} for name in names
        },
        "evaluation": {"samples": 4, "temperatures": [0.5]},
    }
    if not issubclass(Registry().names("generators")[generator].value, sparring.Likelihood):
        del recipe["critics"]["teacher"]
        recipe["critics"]["fluency"]["model"] = tiny_parts["critics"]["teacher"]["model"]
    elif generator in ("lstm", "fnet"):
        alone = {"use": "sum", "weights": {name: float(name == "teacher") for name in CRITICS}}
        alone["weights"] |= {"grader": 0, "adversary": 0}
        recipe["stages"]["coach"] = {"use": "coach", "steps": 2, "texts": 4, "fitness": alone}
    bert = recipe["critics"]["hf_classifier"]
    recipe["critics"]["grader"] = bert | {"role": "grader"}
    recipe["critics"]["adversary"] = bert | {
        "role": "discriminator",
        "pretrain_rounds": 1,
        "round_size": 4,
    }
    run = None
    while run is None:
        with suppress(KeyboardInterrupt):
            run = sparring.run(recipe, out="run", observers=[Interrupter()], or_resume=True)
    assert run.summary["device"] != "cpu"
    assert len(run.sample(2, prompt="The")) == 2
    assert run.score("The owl sleeps.")[0]["fitness"] is not None


@pytest.mark.parametrize("generator", ["markov", "lstm", "fnet", "hf_lm"])
def test_each_generator_responds_to_prompts(generator, tiny_parts, pairs, second_device):
    recipe = {
        "data": pairs | {"rows": 80},
        "generator": {"use": generator, **tiny_parts["generators"][generator]},
        "critics": {
            name: {"use": name, "retries": 0, **tiny_parts["critics"][name]}
            for name in ("cnn", "hf_classifier", "teacher")
        },
        "stages": {
            name: {"use": name, "steps": 1, "batch_size": 4, **STAGES[name]}
            for name in ("mle", "reinforce", "maligan")
        },
        "evaluation": {"samples": 4, "temperatures": []},
    }
    assert len(sparring.run(recipe).sample(1, prompts=["And the owl?", "Why?"])) == 2
