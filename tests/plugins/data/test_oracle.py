import numpy as np
import pytest

import sparring
from sparring_plugins.data.oracle import Oracle

SMALL = {"vocab_size": 30, "length": 6, "hidden": 4, "texts": 200, "held_out": 20}


def nll(oracle, texts):
    totals, lengths = oracle.true_log_likelihood(sparring.Samples(texts))
    return float(-totals.sum() / lengths.sum())


def test_the_oracle_is_the_documented_lstm():
    rng = np.random.default_rng(0)
    shapes = {"embedding": (30, 4), "W_out": (4, 30), "b_out": (30,)}
    shapes |= {f"{k}_{gate}": (4,) if k == "b" else (4, 4) for k in "WUb" for gate in "ifoc"}
    w = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    np.savez("weights.npz", **w)
    h, c, total, text = np.zeros(4), np.zeros(4), 0, [3, 0, 29, 7, 7, 1]
    for before, token in zip([0, *text], text, strict=False):
        sums = {
            g: w["embedding"][before] @ w[f"W_{g}"] + h @ w[f"U_{g}"] + w[f"b_{g}"] for g in "ifoc"
        }
        i, f, o = (1 / (1 + np.exp(-sums[gate])) for gate in "ifo")
        c = f * c + i * np.tanh(sums["c"])
        h = o * np.tanh(c)
        logits = h @ w["W_out"] + w["b_out"]
        total += np.log(np.exp(logits).sum()) - logits[token]
    oracle = Oracle(Oracle.Options(**SMALL, weights={"path": "weights.npz"}))
    assert nll(oracle, [" ".join(map(str, text))]) == pytest.approx(total / 6, rel=1e-5)
    with pytest.raises(sparring.UsageError, match=r"embedding has shape \(30, 4\)"):
        Oracle(Oracle.Options(weights={"path": "weights.npz"})).load()


def test_the_published_oracle_gives_the_known_figures(real_file):
    oracle = Oracle(
        Oracle.Options(weights={"path": real_file("seqgan-oracle/oracle.npz")}, texts=2000)
    )
    noise = np.random.default_rng(0).integers(5000, size=(2000, 20))
    assert nll(oracle, [each.text for each in oracle.read()]) == pytest.approx(5.74, abs=0.05)
    assert nll(oracle, [" ".join(map(str, row)) for row in noise]) == pytest.approx(11.44, abs=0.05)


def test_the_seed_decides_the_oracle():
    first, again, other = (Oracle(Oracle.Options(**SMALL, seed=seed)).load() for seed in (0, 0, 1))
    assert first.checksum == again.checksum != other.checksum


def test_a_run_on_the_oracle_gives_a_curve_of_quality_against_diversity(recipe):
    recipe["data"] = {"use": "oracle", **SMALL}
    run = sparring.run(recipe, {"evaluation": {"samples": 300, "temperatures": [0.4, 1.0]}})
    assert {len(text.split()) for text in run.sample(50)} == {6}
    stage = run.summary["stages"]["pretrain"]
    cold, plain = stage["temperatures"]
    assert plain["oracle_nll"] == stage["metrics"]["oracle_nll"]
    assert cold["oracle_nll"] < plain["oracle_nll"]
    assert cold["nll"] > plain["nll"]
    assert cold["self_bleu_2"] > plain["self_bleu_2"]
