import itertools

import pytest

import sparring
from sparring.interfaces.hooks import KINDS
from sparring.recipes.registry import Registry
from sparring.testing import ConformanceError, conformance
from sparring.testing.checks import CHECKS
from sparring_plugins.generators.lstm import LSTM
from sparring_plugins.generators.markov import Markov
from sparring_plugins.strategies.reinforce import Reinforce
from sparring_plugins.tokenizers.whitespace import Whitespace
from toys import plugin, sentences

BUILT_INS = [
    (kind, name)
    for kind in CHECKS
    for name, entry in Registry().names(kind).items()
    if entry.plugin.package == "sparring"
]


def test_every_kind_of_component_has_checks():
    assert CHECKS.keys() == {kind for kind, (_, base) in KINDS.items() if base}


@pytest.mark.parametrize(("kind", "name"), BUILT_INS)
def test_every_built_in_conforms(kind, name, tiny_parts, models, corpus, monkeypatch):
    def generator(name):
        return {"generator": {"use": name, **tiny_parts["generators"][name]}}

    oracle = {"use": "oracle", "vocab_size": 20, "length": 5, "texts": 60, "held_out": 10}
    gpt2, few = {"model": str(models / "gpt2")}, {"population": 6}
    options = {
        "file": {"path": str(corpus)},
        "oracle": oracle,
        "pretrained": gpt2,
        "lm_perplexity": gpt2,
        "genetic": few,
        "best_of_n": few,
        "reinforce": {"rollouts": 1, "kl": 0.1, "mle_steps": 1},
        "maligan": {"clamp": 3},
        "coach": {"texts": 8, "updates": 2},
        "ids": {"vocab_size": 20, "length": 5},
    }
    overrides = {
        "ids": {"data": oracle},
        "oracle_nll": {"data": oracle},
        "elbo": generator("fnet_vae"),
        "reconstruction_accuracy": generator("fnet_autoencoder"),
        "mle": generator("lstm"),
        "coach": generator("lstm"),
        "discriminate": {"critics.real": {"use": "cnn", **tiny_parts["critics"]["cnn"]}},
    }.get(name)
    if name == "docstrings":  # a few modules are enough, and each run reads them anew
        from sparring_plugins.data import docstrings

        monkeypatch.setattr(docstrings, "_sources", lambda folder: sorted(folder.glob("[ad]*.py")))
    options = {"sentences": {"count": 2}} if kind == "wrappers" else options
    choice = {"use": name, **tiny_parts.get(kind, options).get(name, {})}
    for check in conformance(kind, choice, overrides=overrides):
        check()


@pytest.mark.parametrize(
    "choice",
    [
        {"role": "grader"},
        {"role": "discriminator", "pretrain_rounds": 1, "round_size": 8},
        {"role": "discriminator", "finetune": True, "pretrain_rounds": 1, "round_size": 8},
    ],
)
def test_each_role_of_a_transformer_conforms(choice, models):
    for check in conformance(
        "critics", {"use": "hf_classifier", "model": str(models / "bert"), **choice}
    ):
        check()


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("markov", {"sentences": 2}),
        ("fnet_vae", {"sentences": 2}),
        ("hf_lm", {"prompts": ["The", "A red"], "min_length": 5}),
    ],
)
def test_generators_conform_with_sentences_and_prompts(name, keys, tiny_parts):
    for check in conformance("generators", {"use": name, **tiny_parts["generators"][name], **keys}):
        check()


COUNTER = itertools.count()


class Unrepeatable(sparring.Critic):
    def score(self, samples):
        return [next(COUNTER) for _ in samples.texts]


class Relative(sparring.Critic):
    def score(self, samples):
        return [len(text) / max(map(len, samples.texts)) for text in samples.texts]


class Forgetful(sparring.Critic):
    offset = 0

    def fit(self, data, rng):
        self.offset = 1

    def score(self, samples):
        return [self.offset] * len(samples)


class Uncounted(sparring.Strategy):
    taken = 0

    def step(self, rng):
        self.taken += 1
        return {"taken": self.taken}


class Leaky(sparring.DataSource):
    def read(self):
        return list(map(sparring.Example, sentences(50)))

    def load(self):
        return sparring.Corpus(self.read(), self.read()[:5], [])


class Joined(Whitespace):
    def join(self, tokens):
        return "".join(tokens)


class Unsaved(Whitespace):
    def load_state_dict(self, state):
        pass


class Stingy(Markov):
    def sample(self, count, rng, **options):
        return super().sample(min(count, 5), rng, **options)


class Stateless(sparring.Generator):
    def fit(self, data, rng):
        self.texts = data.whole("train").texts

    def sample(self, count, rng, **options):
        return sparring.Samples(rng.python.choices(self.texts, k=count))


class Restarting(Markov):
    def complete(self, samples, rows, keep, rng, **options):
        return super().complete(samples, rows, [0] * len(keep), rng, **options)


class Colder(Markov):
    def decoder(self, rows, context, temperature):
        return super().decoder(rows, context, 0.1)


class Backwards(Reinforce):
    def descend(self, loss):
        super().descend(-loss)


class Attached(Markov):
    def log_likelihood(self, samples, *, temperature=1.0):
        return self.log_probs(samples, temperature).sum(1)


class KnownWordsOnly(LSTM):
    def setup(self):
        super().setup()
        self.network.embedding.register_forward_pre_hook(self.refuse)

    def refuse(self, module, inputs):
        if (inputs[0] == self.tokenizer.outputs).any():
            raise IndexError("index out of range in self")


class OneSentence(sparring.Mutation):
    def mutate(self, children, parents, rng):
        return [(sentence.upper(),) for (sentence,) in children]


ADVICE = {
    "it_moves_toward_higher_fitness": "sign of the loss",
    "a_likelihood_keeps_no_graph": "torch.no_grad",
    "it_reads_an_unknown_word": "tokenizer.size",
}
BROKEN = {
    "it_moves_toward_higher_fitness": ("strategies", Backwards),
    "a_likelihood_keeps_no_graph": ("generators", Attached),
    "it_reads_an_unknown_word": ("generators", KnownWordsOnly),
    "it_takes_sentences_and_objectives": ("operators", OneSentence),
    "it_says_what_it_is": ("critics", Relative),
    "a_seed_repeats": ("critics", Unrepeatable),
    "resuming_equals_running_through": ("strategies", Uncounted),
    "no_text_is_in_two_splits": ("data", Leaky),
    "text_survives_a_round_trip": ("tokenizers", Joined),
    "a_saved_tokenizer_agrees": ("tokenizers", Unsaved),
    "it_writes_as_many_texts_as_asked": ("generators", Stingy),
    "a_saved_generator_agrees": ("generators", Stateless),
    "a_completion_keeps_its_prefix": ("generators", Restarting),
    "log_probabilities_match_sampling": ("generators", Colder),
    "a_score_ignores_its_batch_mates": ("critics", Relative),
    "a_saved_critic_agrees": ("critics", Forgetful),
    "odd_texts_get_a_score_or_none": ("critics", sparring.Critic.of(lambda text: 1 / len(text))),
}


@pytest.mark.parametrize(
    "name", sorted({rule.__name__ for rules in CHECKS.values() for rule in rules})
)
def test_each_check_fails_on_a_component_that_breaks_it(name):
    kind, component = BROKEN[name]
    checks = conformance(kind, "broken", plugins=[plugin(**{kind: {"broken": component}})])
    with pytest.raises(ConformanceError, match=ADVICE.get(name)):
        next(check for check in checks if str(check) == name)()
