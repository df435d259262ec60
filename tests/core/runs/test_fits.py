import pytest

import sparring
from toys import outcome


@pytest.mark.parametrize("name", ["xlnet", "frozen", "cnn"])
def test_a_stopped_fit_goes_on_where_it_was(name, recipe, graded, tiny_parts, models, monkeypatch):
    monkeypatch.setattr("sparring.runs.checkpoints.SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr("sparring.Critic.texts_at_once", 16)
    critic = {
        "xlnet": {"use": "xlnet", "model": str(models / "bert"), "epochs": 1},
        "frozen": {"use": "hf_classifier", "model": str(models / "bert"), "role": "grader"},
        "cnn": {"use": "cnn", **tiny_parts["critics"]["cnn"], "pretrain_rounds": 6},
    }[name]
    recipe |= {
        "data": graded | {"rows": 120},
        "generator": "markov",
        "critics": {"c": critic},
        "stages": {"search": {"use": "best_of_n", "steps": 1, "population": 8}},
    }

    class Watch(sparring.Observer):
        def __init__(self, stop_at=None):
            self.seen, self.stop_at = [], stop_at

        def progressed(self, done, total):
            self.seen.append(done)
            if done == self.stop_at:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sparring.run(recipe, out="run", observers=[Watch(4)])
    resumed = sparring.resume("run", observers=[watch := Watch()])
    assert watch.seen[:2] == [4, 5]
    assert outcome(resumed) == outcome(sparring.run(recipe))
