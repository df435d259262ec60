"""The figures that matter most, in plain words."""

from collections.abc import Iterable

MEANINGS = {
    "judge_nll": "how odd an outside model finds them; lower is better",
    "oracle_nll": "how odd the true model finds them; lower is better",
    "lm_perplexity": "how odd another model finds them; lower is better",
    "bleu_4": "phrases shared with real texts; higher is better",
    "perplexity": "surprise at held-out texts; lower is better",
    "prompt_wins": "how often the true prompt helps; 0.5 is chance",
    "reconstruction_accuracy": "the share of tokens copied rightly",
    "self_bleu_4": "phrases shared with each other; lower is more varied",
    "distinct_2": "different word pairs; higher is more varied",
    "novelty": "the share not copied from training texts",
    "outside_limits": "the share that breaks a rule or a limit",
    "length": "tokens in a text",
}
DETAILS = (
    *("bleu_", "self_bleu_", "distinct_", "nll", "uncounted", "sentence_perplexity", "prompt_gain"),
    *("reconstruction_", "test/", "train_accuracy/", "fitness", "empty", "unscorable"),
)
"""Figures that begin so are left to the report, unless they have a meaning above."""
OF_CRITICS = {
    "score": "that critic's mean score",
    "accuracy": "how often it tells real from generated; 0.5 is chance",
}
ONE_OF = (("judge_nll", "bleu_4"), ("self_bleu_4", "distinct_2"))


def key_figures(names: Iterable[str]) -> dict[str, str]:
    """The few to print, each with its meaning. Critics' scores and plugins' metrics are kept."""
    measured = list(names)
    outdone = {second for first, second in ONE_OF if first in measured}
    known = {
        name: told for name, told in MEANINGS.items() if name in measured and name not in outdone
    }
    others = (name for name in measured if name not in MEANINGS and not name.startswith(DETAILS))
    return {name: OF_CRITICS.get(name.partition("/")[0], "") for name in others} | known
