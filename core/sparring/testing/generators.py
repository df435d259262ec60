"""The rules that a generator must keep."""

import math
from collections import Counter

import torch

from sparring.data.samples import Samples
from sparring.errors import UsageError
from sparring.interfaces.generator import Continues, Likelihood, Policy, Trainable
from sparring.interfaces.streams import Stream
from sparring.testing.trial import ConformanceError, Trial, require, sampled

DRAWS = 1500


def it_writes_as_many_texts_as_asked(trial: Trial) -> None:
    models = trial.models()
    for count in (1, 7):
        texts = sampled(models, count).texts
        require(
            [type(text) for text in texts] == [str] * count,
            f"Asked for {count} texts, it gave {texts!r:.200}.",
        )


def a_saved_generator_agrees(trial: Trial) -> None:
    models = trial.models()
    try:
        same = sampled(models, 20).texts == sampled(trial.reloaded(models), 20).texts
    except AttributeError:
        same = False
    require(same, "A reloaded generator writes other texts. List what it learns in `saved`.")


def a_completion_keeps_its_prefix(trial: Trial) -> None:
    models = trial.models()
    generator, samples = models.generator, sampled(models, 8)
    if isinstance(generator, Continues):
        before = samples.tokens(models.data.tokenizer).rows()
        keep = [len(row) // 2 for row in before]
        after = (
            generator.complete(samples, range(8), keep, Stream(1))
            .tokens(models.data.tokenizer)
            .rows()
        )
        kept = all(old[:n] == new[:n] for old, new, n in zip(before, after, keep, strict=True))
        require(kept, "`complete` changed tokens that it was told to keep.")


@torch.no_grad()
def log_probabilities_match_sampling(trial: Trial) -> None:
    models = trial.models()
    generator, tokenizer = models.generator, models.data.tokenizer
    if not isinstance(generator, Policy):
        return
    samples = sampled(models, DRAWS)
    tokens = samples.tokens(tokenizer)
    row = int(tokens.lengths.argmax())
    draws = {0: samples} if samples.context is None and not tokens.given.any() else {}
    for place in {
        int(tokens.given[row]),
        max(int(tokens.lengths[row]) // 2, int(tokens.given[row])),
    } - set(draws):
        draws[place] = generator.complete(samples, [row] * DRAWS, [place] * DRAWS, Stream(place))
    for place, drawn in draws.items():
        ids = drawn.tokens(tokenizer).ids[:, place].tolist()
        claimed = dict(zip(ids, generator.log_probs(drawn)[:, place].exp().tolist(), strict=True))
        for token, count in Counter(ids).most_common(5):
            expected = claimed[token] * DRAWS
            require(
                abs(count - expected) <= 5 * math.sqrt(expected) + 5,
                f"At position {place}, id {token} was drawn {count} times in {DRAWS}, and "
                f"`log_probs` says that it should be about {expected:.0f}.",
            )


def a_likelihood_keeps_no_graph(trial: Trial) -> None:
    models = trial.models()
    if isinstance(models.generator, Likelihood):
        found = models.generator.log_likelihood(models.data.encoded("valid"))
        require(
            not found.requires_grad,
            "`log_likelihood` keeps its graph, so measuring would fill the memory. Put "
            "@torch.no_grad() on it.",
        )


def it_reads_an_unknown_word(trial: Trial) -> None:
    models, texts = trial.models(), Samples(["The zyzzyva sleeps."])
    generator = models.generator
    try:
        sampled(models, 2, prompt="The zyzzyva")
        if isinstance(generator, Likelihood):
            generator.log_likelihood(texts)
        if isinstance(generator, Policy):
            generator.log_probs(texts)
        if isinstance(generator, Trainable):
            generator.loss(texts, training=False)
    except UsageError:
        pass  # a tokenizer of fixed symbols says so itself
    except Exception as error:
        raise ConformanceError(
            f"A word outside the vocabulary raises {error!r}. Its id is `tokenizer.outputs`: give "
            "embeddings `tokenizer.size` rows, and take targets only where `tokens.predicted`."
        ) from error


GENERATOR_CHECKS = [
    it_writes_as_many_texts_as_asked,
    a_saved_generator_agrees,
    a_completion_keeps_its_prefix,
    log_probabilities_match_sampling,
    a_likelihood_keeps_no_graph,
    it_reads_an_unknown_word,
]
