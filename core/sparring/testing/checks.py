"""One function for each rule that a component must keep."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from sparring import api
from sparring.corpus import SPLITS
from sparring.ensemble import Ensemble
from sparring.errors import RunError
from sparring.interfaces.generator import Continues, Policy
from sparring.interfaces.observer import Observer
from sparring.interfaces.strategy import Stage
from sparring.samples import Samples
from sparring.saved_run import Run
from sparring.storage import state
from sparring.streams import Stream, seeded_globals
from sparring.testing.trial import Trial

DRAWS = 1500
ODD_TEXTS = ["", " ", ".", "zyzzyva", "<unk> [SEP] </s>", "日本語の文。", "word " * 300]


class ConformanceError(AssertionError):
    """A component broke one of its interface's rules."""


def _require(holds: Any, complaint: str) -> None:
    if not holds:
        raise ConformanceError(complaint)


def _close(first: Any, second: Any) -> bool:
    return np.shape(first) == np.shape(second) and np.allclose(first, second, 1e-3, 1e-4, True)


def _outcome(run: Run) -> Any:
    stages = {name: each | {"seconds": None} for name, each in run.summary["stages"].items()}
    return stages, run.log(), run.samples()


def _reloaded(trial: Trial, ensemble: Ensemble) -> Ensemble:
    """A second copy that has only what a checkpoint holds."""
    parts = {
        name: state.decode(*state.encode(part)) for name, part in ensemble.state_dict().items()
    }
    copy = Ensemble(trial.recipe())
    copy.load(parts.__getitem__)
    return copy


def _sampled(ensemble: Ensemble, count: int, seed: int = 0) -> Samples:
    with seeded_globals(Stream(seed), ensemble.device):
        return ensemble.generator.sample(count, Stream(seed))


def it_says_what_it_is(trial: Trial) -> None:
    _require(trial.entry.summary, "It has no docstring for `sparring list` to show.")


def a_seed_repeats(trial: Trial) -> None:
    _require(
        _outcome(trial.run("first")) == _outcome(trial.run("second")),
        "Two runs with one seed differ. Draw only from the `rng` given, and keep no global state.",
    )


def resuming_equals_running_through(trial: Trial) -> None:
    class Interrupter(Observer):
        def step_finished(self, stage: Stage, figures: Mapping[str, float]) -> None:
            stage.interrupt()

    whole, folder = trial.run("whole"), trial.folder / "resumed"
    with suppress(KeyboardInterrupt):
        trial.run("resumed", observers=[Interrupter()])
    while api.load(folder, plugins=trial.plugins).summary["status"] != "finished":
        with suppress(KeyboardInterrupt):
            api.resume(folder, plugins=trial.plugins, observers=[Interrupter()])
    _require(
        _outcome(whole) == _outcome(api.load(folder, plugins=trial.plugins)),
        "A run that was resumed after every step differs. List all that changes in `saved`.",
    )


def no_text_is_in_two_splits(trial: Trial) -> None:
    corpus = trial.ensemble().data.corpus
    counts = Counter(text for split in SPLITS for text in {each.text for each in corpus[split]})
    _require(max(counts.values()) == 1, f"{counts.most_common(1)[0][0]!r} is in two splits.")


def text_survives_a_round_trip(trial: Trial) -> None:
    data = trial.ensemble().data
    tokenizer = data.tokenizer
    for text in data.whole("train").texts[:50]:
        ids = tokenizer.encode(text)
        _require(
            all(0 <= each < tokenizer.size for each in ids), f"{text!r} has an id beyond `size`."
        )
        known = all(each < tokenizer.outputs for each in ids)
        again = tokenizer.encode(tokenizer.decode(ids)) if known else ids
        _require(again == ids, f"{text!r} comes back as {tokenizer.decode(ids)!r}.")


def a_saved_tokenizer_agrees(trial: Trial) -> None:
    data = trial.ensemble().data
    copy = trial.recipe().generator.tokenizer.build()
    copy.load_state_dict(state.decode(*state.encode(data.tokenizer.state_dict())))
    same = all(
        copy.encode(text) == data.tokenizer.encode(text) for text in data.whole("train").texts
    )
    _require(same, "A reloaded tokenizer gives other ids. List what `fit` learns in `saved`.")


def it_writes_as_many_texts_as_asked(trial: Trial) -> None:
    ensemble = trial.ensemble()
    for count in (1, 7):
        texts = _sampled(ensemble, count).texts
        _require(
            [type(text) for text in texts] == [str] * count,
            f"Asked for {count} texts, it gave {texts!r:.200}.",
        )


def a_saved_generator_agrees(trial: Trial) -> None:
    ensemble = trial.ensemble()
    try:
        same = _sampled(ensemble, 20).texts == _sampled(_reloaded(trial, ensemble), 20).texts
    except AttributeError:
        same = False
    _require(same, "A reloaded generator writes other texts. List what it learns in `saved`.")


def a_completion_keeps_its_prefix(trial: Trial) -> None:
    ensemble = trial.ensemble()
    generator, samples = ensemble.generator, _sampled(ensemble, 8)
    if isinstance(generator, Continues):
        before = samples.tokens(ensemble.data.tokenizer).rows()
        keep = [len(row) // 2 for row in before]
        after = (
            generator.complete(samples, range(8), keep, Stream(1))
            .tokens(ensemble.data.tokenizer)
            .rows()
        )
        kept = all(old[:n] == new[:n] for old, new, n in zip(before, after, keep, strict=True))
        _require(kept, "`complete` changed tokens that it was told to keep.")


@torch.no_grad()
def log_probabilities_match_sampling(trial: Trial) -> None:
    ensemble = trial.ensemble()
    generator, tokenizer = ensemble.generator, ensemble.data.tokenizer
    if not isinstance(generator, Policy):
        return
    samples = _sampled(ensemble, DRAWS)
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
            _require(
                abs(count - expected) <= 5 * math.sqrt(expected) + 5,
                f"At position {place}, id {token} was drawn {count} times in {DRAWS}, and "
                f"`log_probs` says that it should be about {expected:.0f}.",
            )


def a_score_ignores_its_batch_mates(trial: Trial) -> None:
    ensemble = trial.ensemble()
    seat, texts = ensemble.seats["critic"], ensemble.data.whole("train").texts[::16][:12]
    alone = [seat.ask(Samples([text]))[0] for text in texts]
    _require(
        _close(seat.ask(Samples(texts)), alone), "A text scores differently alone and in a batch."
    )


def a_saved_critic_agrees(trial: Trial) -> None:
    ensemble = trial.ensemble()
    texts = ensemble.data.whole("valid")
    expected = ensemble.seats["critic"].ask(texts)
    try:
        same = _close(expected, _reloaded(trial, ensemble).seats["critic"].ask(texts))
    except RunError:
        same = False
    _require(same, "A reloaded critic gives other scores. List what it learns in `saved`.")


def odd_texts_get_a_score_or_none(trial: Trial) -> None:
    seat = trial.ensemble().seats["critic"]
    for text in ODD_TEXTS:
        try:
            seat.ask(Samples([text]))
        except RunError as error:
            raise ConformanceError(f"Generators can write {text!r:.40}. {error}") from error


Rule = Callable[[Trial], None]
_ALL: list[Rule] = [it_says_what_it_is, a_seed_repeats, resuming_equals_running_through]
CHECKS: dict[str, list[Rule]] = {
    "data": [*_ALL, no_text_is_in_two_splits],
    "tokenizers": [*_ALL, text_survives_a_round_trip, a_saved_tokenizer_agrees],
    "generators": [
        *_ALL,
        it_writes_as_many_texts_as_asked,
        a_saved_generator_agrees,
        a_completion_keeps_its_prefix,
        log_probabilities_match_sampling,
    ],
    "critics": [
        *_ALL,
        a_score_ignores_its_batch_mates,
        a_saved_critic_agrees,
        odd_texts_get_a_score_or_none,
    ],
    **dict.fromkeys(("fitness", "strategies", "operators", "metrics", "observers"), _ALL),
}
