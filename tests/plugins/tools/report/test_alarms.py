import pytest

import sparring
from toys import critic_of, plugin

CRITICS = {
    "short": critic_of(lambda text: -len(text)),
    "long": critic_of(len),
    "words": critic_of(lambda text: len(text.split())),
}


@pytest.fixture
def alarms(graded):
    def run(critics, generator="markov", data=graded, **stage):
        recipe = {
            "data": data,
            "tokenizer": {"max_length": 40},
            "generator": generator,
            "critics": critics,
        }
        stages = {"learn": {"use": "reinforce", "steps": 20, "rollouts": 0, **stage}}
        changes = {"stages": stages, "metrics": [], "evaluation": {"samples": 5}}
        result = sparring.run(recipe | changes, plugins=[plugin(critics=CRITICS)])
        raised = result.records("alarms")
        assert all(
            any(each["message"] in line for line in result.summary["verdict"]) for each in raised
        )
        return [each["kind"] for each in raised]

    return run


def test_collapse(alarms):
    assert "collapse" in alarms({"c": "short"}, lr=2)
    assert alarms({"c": "short"}, lr=0.001) == []


def test_copying(alarms):
    assert alarms({"c": "long"}, {"use": "markov", "order": 12, "discount": 1e-4}, lr=0.001) == [
        "copying"
    ]
    assert alarms({"c": "long"}, {"use": "markov", "order": 1}, lr=0.001) == []


def test_a_saturated_discriminator(alarms):
    critics = {
        "c": {"use": "cnn", "pretrain_rounds": 15, "round_size": 128, "lr": 0.01, "rounds": 0}
    }
    assert alarms(critics, {"use": "lstm", "hidden": 8, "embedding": 8}, steps=2) == ["saturation"]
    assert alarms(critics, "markov", steps=2, lr=0.001) == []


def test_fitness_rising_while_a_held_out_critic_falls(alarms):
    assert "gaming" in alarms({"c": "long", "second": {"use": "short", "held_out": True}}, lr=0.2)
    assert "gaming" not in alarms(
        {"c": "long", "second": {"use": "words", "held_out": True}}, lr=0.2
    )


def test_watching_changes_nothing(recipe, finished):
    unwatched = sparring.run(
        recipe, {"observers": [{"use": "alarms", "enabled": False}, "tensorboard"]}
    )
    assert (unwatched.samples(), unwatched.log()) == (finished.samples(), finished.log())

    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = (
        EventAccumulator(str(unwatched.path / "tensorboard/adversarial"))
        .Reload()
        .Scalars("fitness")
    )
    assert [each.value for each in events] == pytest.approx(
        [e["fitness"] for e in finished.log("adversarial")]
    )
