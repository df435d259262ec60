"""Small corpora, recipes and components that several tests use."""

import itertools
import random
from types import SimpleNamespace

import numpy as np
import torch

import sparring
from sparring.scoring.judge import StageJudge
from sparring.scoring.options import ScorerOptions
from sparring.scoring.scorer import Scorer
from sparring_plugins.data.docstrings import Docstrings
from sparring_plugins.fitness.weighted import Sum
from sparring_plugins.generators.lstm import LSTM
from sparring_plugins.generators.markov import Markov
from sparring_plugins.tokenizers.whitespace import Whitespace

CPU = torch.device("cpu")


def sentences(count, seed=0):
    rng = random.Random(seed)
    parts = [
        ["The", "A", "One", "That"],
        ["red", "old", "quiet", "small", "", ""],
        ["cat", "dog", "fox", "owl", "hen"],
        ["sleeps", "runs", "hides", "sings"],
        [
            "near the river",
            "under a tree",
            "in the barn",
            "by the gate",
            "",
            "all day, and all night",
        ],
    ]
    return [" ".join(filter(None, map(rng.choice, parts))) + "." for _ in range(count)]


def tiny_recipe(corpus):
    return {
        "device": "cpu",
        "data": {"use": "file", "path": str(corpus)},
        "tokenizer": {"use": "word", "max_length": 14},
        "generator": {"use": "lstm", "embedding": 12, "hidden": 16},
        "critics": {
            "real": {
                "use": "cnn",
                "filters": [[1, 4], [3, 4]],
                "pretrain_rounds": 2,
                "round_size": 24,
            },
            "topic": {"use": "kmeans", "clusters": 3},
        },
        "stages": {
            "pretrain": {"use": "mle", "epochs": 4, "batch_size": 32, "lr": 0.03},
            "adversarial": {
                "use": "reinforce",
                "steps": 4,
                "batch_size": 8,
                "rollouts": 2,
                "lr": 0.01,
            },
            "evolve": {"use": "genetic", "steps": 4, "population": 16},
        },
        "evaluation": {"samples": 30},
    }


def plugin(**kinds):
    """An object with a hook for each kind, as in plugin(critics={"name": Class})."""
    hooks = {f"sparring_{k}": sparring.hookimpl(_giving(v)) for k, v in kinds.items()}
    return SimpleNamespace(**hooks)


def _giving(value):
    return lambda: value


def critic_of(function):
    """A critic class that scores each text with `function`, and keeps the batches it saw."""

    class Toy(sparring.Critic):
        batches = []

        def score(self, samples):
            self.batches.append(samples.texts)
            return [function(text) for text in samples.texts]

    return Toy


def received(critic):
    """Every text that a `critic_of` class was sent."""
    return [text for batch in critic.batches for text in batch]


def judge_of(critic, fitness=None, keys=None, **limits):
    """A judge with one critic: an instance, or a function of a text."""
    if not isinstance(critic, sparring.Critic):
        critic = critic_of(critic)(None, None, CPU)
    scorer = Scorer("toy", critic, ScorerOptions(**keys or {}))
    scorer.real_scale = (0.0, 1.0)
    return StageJudge({"toy": scorer}, fitness or Sum(), **limits)


def dataset_of(texts, tokenizer):
    examples = [sparring.Example(text) for text in texts]
    tokenizer.fit(texts)
    return sparring.Dataset(Docstrings(), sparring.Corpus(examples, examples, []), tokenizer)


def stage_of(generator, data, judge, batch_size=64, steps=100):
    return sparring.Stage(
        "toy", generator, judge, data, None, sparring.Stream("toy"), batch_size, steps
    )


def enumerable(kind, device=CPU, **options):
    """A generator over the tokens a and b, its data, and all 15 texts that it can write."""
    tokenizer = Whitespace(Whitespace.Options(max_length=3))
    data = dataset_of(["a b", "a a b", "b", "b a b a", "a b", "b b a"], tokenizer)
    torch.manual_seed(0)
    if kind == "lstm":
        settings = {"embedding": 4, "hidden": 5, "layers": 2, "init_std": 0.8} | options
        generator = LSTM(LSTM.Options(**settings), tokenizer, device)
    else:
        generator = Markov(Markov.Options(discount=0.6, **options), tokenizer, device)
    generator.fit(data, sparring.Stream("fit"))
    texts = [" ".join(each) for n in range(4) for each in itertools.product("ab", repeat=n)]
    tokens = sparring.Samples(texts).tokens(tokenizer)
    # Sampling stops at the length limit without drawing an end token.
    written = sparring.Tokens(
        tokenizer, tokens.ids[:, :3], tokens.lengths, tokens.lengths < 3, tokens.given
    )
    return generator, data, sparring.Samples(tokens=written)


def probabilities(generator, samples, **options):
    return generator.log_probs(samples, **options).sum(1).exp()


def assert_frequencies(drawn, texts, expected):
    """Each text's share is within four standard errors of its probability."""
    expected = np.asarray(expected, dtype=float)
    shares = np.array([drawn.count(text) for text in texts]) / len(drawn)
    assert shares.sum() == 1 or abs(shares.sum() - 1) < 1e-9
    errors = np.sqrt(expected * (1 - expected) / len(drawn))
    assert (abs(shares - expected) <= 4 * errors + 2 / len(drawn)).all()


def gradient(parameters):
    return torch.cat(
        [(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in parameters]
    )


def outcome(run):
    """All that a run produced, less its timings."""
    stages = {name: each | {"seconds": None} for name, each in run.summary["stages"].items()}
    return stages, run.log(), run.samples(), run.sample(5, seed=1)
