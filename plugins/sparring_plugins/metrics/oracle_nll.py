"""The true quality of samples, where the data's distribution is known."""

from typing import Protocol, runtime_checkable

from torch import Tensor

import sparring


@runtime_checkable
class KnownDistribution(Protocol):
    """A data source that knows its true distribution implements `true_log_likelihood`."""

    def true_log_likelihood(self, samples: sparring.Samples) -> tuple[Tensor, Tensor]:
        """[texts] each text's log-probability, and its number of tokens."""


class OracleNLL(sparring.Metric):
    """The oracle's negative log-likelihood of the samples, in nats per token. Lower is better.

    Losing diversity lowers it too, so read it beside `nll`, the held-out figure.
    """

    by_default = True

    @classmethod
    def check(cls, options: sparring.Options, mix: sparring.Mix) -> None:
        mix.require("data", KnownDistribution)

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        source = evidence.data.source
        assert isinstance(source, KnownDistribution)
        totals, lengths = source.true_log_likelihood(evidence.samples)
        each = sparring.Estimate.mean_of((totals / lengths.cpu().clamp(min=1)).numpy())
        return {
            "oracle_nll": sparring.Estimate(-float(totals.sum()) / int(lengths.sum()), each.error)
        }
