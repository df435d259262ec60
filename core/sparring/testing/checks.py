"""One function for each rule that a component must keep."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from sparring.data.corpus import SPLITS
from sparring.data.samples import Samples
from sparring.errors import RunError, UsageError
from sparring.interfaces.observer import Observer
from sparring.interfaces.strategy import Stage
from sparring.runs import state
from sparring.runs.run import Run
from sparring.testing.generators import GENERATOR_CHECKS
from sparring.testing.trial import ConformanceError, Trial, require
from sparring.training.models import Models

ODD_TEXTS = ["", " ", ".", "zyzzyva", "<unk> [SEP] </s>", "日本語の文。", "word " * 300]


def _close(first: Any, second: Any) -> bool:
    return np.shape(first) == np.shape(second) and np.allclose(first, second, 1e-3, 1e-4, True)


def _outcome(run: Run) -> Any:
    stages = {name: each | {"seconds": None} for name, each in run.summary["stages"].items()}
    return stages, run.log(), run.samples()


def _scores(models: Models, samples: Samples) -> Any:
    """From the critic itself, not from its earlier answers."""
    scorer = models.scorers["critic"]
    scorer.calls.answers.clear()
    return scorer.ask(samples, "measuring")


def it_says_what_it_is(trial: Trial) -> None:
    require(trial.entry.summary, "It has no docstring for `sparring list` to show.")


def a_seed_repeats(trial: Trial) -> None:
    require(
        _outcome(trial.run("first")) == _outcome(trial.run("second")),
        "Two runs with one seed differ. Draw only from the `rng` given, and keep no global state.",
    )


def resuming_equals_running_through(trial: Trial) -> None:
    class Interrupter(Observer):
        def step_finished(self, stage: Stage, figures: Mapping[str, float]) -> None:
            stage.interrupt()

    resumed = None
    while resumed is None:
        with suppress(KeyboardInterrupt):
            resumed = trial.run("resumed", observers=[Interrupter()], or_resume=True)
    require(
        _outcome(trial.run("whole")) == _outcome(resumed),
        "A run that was resumed after every step differs. List all that changes in `saved`.",
    )


def no_text_is_in_two_splits(trial: Trial) -> None:
    corpus = trial.models().data.corpus
    counts = Counter(text for split in SPLITS for text in {each.text for each in corpus[split]})
    require(max(counts.values()) == 1, f"{counts.most_common(1)[0][0]!r} is in two splits.")


def text_survives_a_round_trip(trial: Trial) -> None:
    data = trial.models().data
    tokenizer = data.tokenizer
    for text in data.whole("train").texts[:50]:
        ids = tokenizer.encode(text)
        require(
            all(0 <= each < tokenizer.size for each in ids), f"{text!r} has an id beyond `size`."
        )
        known = all(each < tokenizer.outputs for each in ids)
        again = tokenizer.encode(tokenizer.decode(ids)) if known else ids
        require(again == ids, f"{text!r} comes back as {tokenizer.decode(ids)!r}.")


def a_saved_tokenizer_agrees(trial: Trial) -> None:
    data = trial.models().data
    copy = trial.recipe().generator.tokenizer.build()
    copy.load_state_dict(state.decode(*state.encode(data.tokenizer.state_dict())))
    same = all(
        copy.encode(text) == data.tokenizer.encode(text) for text in data.whole("train").texts
    )
    require(same, "A reloaded tokenizer gives other ids. List what `fit` learns in `saved`.")


def a_score_ignores_its_batch_mates(trial: Trial) -> None:
    models = trial.models()
    texts = models.data.whole("train").texts[::16][:12]
    alone = [_scores(models, Samples([text]))[0] for text in texts]
    together = _scores(models, Samples(texts))
    require(_close(together, alone), "A text scores differently alone and in a batch.")


def a_saved_critic_agrees(trial: Trial) -> None:
    models = trial.models()
    texts = models.data.whole("valid")
    expected, same = _scores(models, texts), False
    with suppress(RunError):
        same = _close(expected, _scores(trial.reloaded(models), texts))
    require(same, "A reloaded critic gives other scores. List what it learns in `saved`.")


def odd_texts_get_a_score_or_none(trial: Trial) -> None:
    models = trial.models()
    for text in ODD_TEXTS:
        try:
            _scores(models, Samples([text]))
        except RunError as error:
            raise ConformanceError(f"Generators can write {text!r:.40}. {error}") from error


def it_moves_toward_higher_fitness(trial: Trial) -> None:
    """The same seed is run for a goal and for its opposite, so a small step is enough to see."""
    kind = trial.entry.value
    if kind.searches or not kind.uses_critics:
        return
    changes = {"stages.evolve": None, "stages.tried": {"steps": 12, "batch_size": 32}}
    changes |= {"evaluation.samples": 2000, "critics.critic": {"use": "trial_owls"}}  # type: ignore[dict-item]
    try:
        runs = [
            trial.run(f"lower-{each}", changes | {"critics.critic.lower_is_better": each})
            for each in (False, True)
        ]
    except UsageError:
        return  # it needs the search before it, or another kind of critic
    wanted, opposite = (run.summary["stages"]["tried"]["metrics"]["score/critic"] for run in runs)
    require(
        wanted >= opposite,
        f"Rewarded for a word, it ends with that word in {wanted:.0%} of its texts, and punished "
        f"for it, in {opposite:.0%}. Check the sign of the loss: `descend` lowers it, so it must "
        "fall as fitter texts become likelier.",
    )


def it_takes_sentences_and_objectives(trial: Trial) -> None:
    changes = {"generator.sentences": 3, "fitness": "pareto", "critics.second": "trial_owls"}
    try:
        trial.run("several", changes)
    except RunError as error:
        raise ConformanceError(
            f"A genome may have several sentences, and a member several `objectives`. {error}"
        ) from error


Rule = Callable[[Trial], None]
_ALL: list[Rule] = [it_says_what_it_is, a_seed_repeats, resuming_equals_running_through]
CHECKS: dict[str, list[Rule]] = {
    "data": [*_ALL, no_text_is_in_two_splits],
    "tokenizers": [*_ALL, text_survives_a_round_trip, a_saved_tokenizer_agrees],
    "critics": [
        *_ALL,
        a_score_ignores_its_batch_mates,
        a_saved_critic_agrees,
        odd_texts_get_a_score_or_none,
    ],
    "strategies": [*_ALL, it_moves_toward_higher_fitness],
    "operators": [*_ALL, it_takes_sentences_and_objectives],
    **dict.fromkeys(("generators", "wrappers"), _ALL + GENERATOR_CHECKS),
    **dict.fromkeys(("fitness", "metrics", "observers"), _ALL),
}
