import pytest
import torch

import sparring
from sparring.kit import GeneratorWrapper
from sparring_plugins.wrappers.sentences import MultiSentence
from toys import critic_of, enumerable, plugin, probabilities

ABILITIES = [
    sparring.Continues,
    sparring.Policy,
    sparring.Trainable,
    sparring.Counts,
    sparring.Likelihood,
]


class Numbered(GeneratorWrapper):
    """Marks each text."""

    class Options(sparring.Options):
        shorthand = "mark"
        mark: str

    saved = ("corpus_size",)

    def fit(self, data, rng):
        super().fit(data, rng)
        self.corpus_size = len(data.corpus.train)

    def write(self, draw, count, rng, temperature, prompt):
        texts = super().write(draw, count, rng, temperature, prompt).texts
        return sparring.Samples([f"{self.options.mark}{self.corpus_size} {each}" for each in texts])


class Bare(sparring.Generator):
    def sample(self, count, rng, **options):
        return sparring.Samples(["a"] * count)

    def sample_for_measuring(self, count, rng, **options):
        return sparring.Samples(["b"] * count)

    def its_own(self):
        return 7


@pytest.mark.parametrize("kind", ["lstm", "markov", "bare"])
def test_a_wrapper_has_exactly_its_generators_abilities(kind):
    inner = enumerable("markov" if kind == "bare" else kind)[0]
    inner = Bare(None, inner.tokenizer, inner.device) if kind == "bare" else inner
    outer = MultiSentence.around(MultiSentence.Options(count=2), inner)
    assert [isinstance(outer, each) for each in ABILITIES] == [
        isinstance(inner, each) for each in ABILITIES
    ]
    if kind == "bare":
        assert outer.its_own() == 7
        assert outer.sample_for_measuring(1, sparring.Stream(0)).texts == ["b b"]
    else:
        drawn = outer.sample(20, sparring.Stream(0))
        expected = probabilities(outer, drawn).detach().double()
        torch.testing.assert_close(
            outer.log_likelihood(drawn).exp(), expected, atol=1e-6, rtol=1e-4
        )


def test_a_strategy_that_needs_a_loss_gets_it_through_sentences(recipe):
    class Learn(sparring.Strategy):
        needs, uses_critics = (sparring.Trainable,), False

        def setup(self):
            self.optimiser = torch.optim.Adam(self.generator.parameters(), 0.05)

        def step(self, rng):
            loss = self.generator.loss(self.stage.data.encoded("train"), training=True)
            return {"loss": sparring.descend(self.optimiser, loss, None)}

    changes = {"stages": {"learn": {"use": "learn", "steps": 15}}, "critics": None}
    run = sparring.run(
        recipe | changes, ["generator.sentences=2"], plugins=[plugin(strategies={"learn": Learn})]
    )
    assert run.log()[-1]["loss"] < run.log()[0]["loss"] - 0.3


def test_a_plugins_wrapper_is_a_generators_key_and_is_saved(recipe):
    plugins = [plugin(wrappers={"tagged": Numbered}, critics={"toy": critic_of(len)})]
    changes = {
        "generator": {"use": "lstm", "tagged": "#", "sentences": 2},
        "critics": {"c": "toy"},
        "stages": {"pretrain": "mle"},
    }
    run = sparring.run(recipe | changes, ["generator=markov"], plugins=plugins)
    mark = f"#{run.summary['data']['splits']['train']} "
    texts = sparring.load(run.path, plugins=plugins).sample(5) + [e["text"] for e in run.samples()]
    assert all(text.startswith(mark) for text in texts)
    assert max(text.count(".") for text in texts) >= 2
