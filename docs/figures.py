"""python docs/figures.py PAGE FOLDER

Redraws the figures of a paper's page: seqgan, essays or fnet. FOLDER holds a run of each recipe
that they need, under the recipe's name. A figure whose runs are not all there is left as it is.
"""

import sys
from functools import partial
from pathlib import Path

from sklearn.decomposition import TruncatedSVD

import sparring
from sparring_plugins.tools.pages.charts import Chart, Series
from sparring_plugins.tools.pages.rendering import render
from sparring_plugins.tools.report.runs import trade_offs


def curve(keys, stage, runs):
    """One run's figures by step, or several runs' one figure."""
    chart = Chart(" and ".join(keys), "step")
    for label, run in runs.items():
        for key in keys:
            points = [(line["step"], line[key]) for line in run.log(stage) if key in line]
            end = run.summary["stages"][stage]
            if key in end["metrics"] and points[-1][0] < end["steps"]:
                points.append((end["steps"], end["metrics"][key]))
            chart.series.append(Series(label if len(runs) > 1 else key, points))
    return chart


def trade_off(runs):
    """The first run's temperature curve, and each other run's last stage."""
    stages = {}
    for label, run in runs.items():
        last = list(run.summary["stages"].values())[-1]
        stages[label] = last | {"temperatures": []} if stages else last
    return trade_offs(stages)[0]


def search(runs):
    chart = Chart("mean fitness of each generation", "critic calls")
    for label, run in runs.items():
        points = [(each["critic_calls"], each["fitness"]) for each in run.log("evolve")]
        chart.series.append(Series(label, points, line=False))
    return chart


def clusters(runs):
    """The validation essays on their TF-IDF's leading components, by their nearest centre."""
    (run,) = runs.values()
    part = run.export_critic("topic")
    critic = sparring.rebuild("critics", part, run.registry, run.device)
    critic.load_state_dict(part["model"]["critic"])
    vectors = critic.vectors(
        [each.text for each in run.recipe().settings.data.build().load().valid]
    )
    nearest = (2 * vectors @ critic.centres.T - (critic.centres**2).sum(1)).argmax(1)
    places = TruncatedSVD(3, random_state=0).fit_transform(vectors)[:, 1:]
    chart = Chart("essays by k-means cluster, on TF-IDF component 3", "component 2")
    for number in sorted(set(nearest)):
        words = critic.vectors.state_dict()["terms"]
        name = ", ".join(words[i] for i in critic.centres[number].argsort()[:-4:-1])
        chart.series.append(Series(name, places[nearest == number].tolist(), line=False))
    return chart


ACCURACIES = ["train_accuracy/real", "accuracy/real"]
METHODS = {
    "SeqGAN": "oracle-seqgan-paper",
    "MaLiGAN": "oracle-maligan-paper",
    "Constant reward": "oracle-constant-paper",
}
COPYING = partial(curve, ["reconstruction_accuracy_with_unknown"], "pretrain")
FIGURES = {
    "seqgan": {
        "oracle-mle": (partial(curve, ["oracle_nll", "nll"], "pretrain"), {"": METHODS["SeqGAN"]}),
        "oracle-discriminator": (
            partial(curve, ACCURACIES, "discriminator"),
            {"": METHODS["SeqGAN"]},
        ),
        "oracle-frozen": (
            partial(curve, ACCURACIES, "adversarial"),
            {"": "oracle-frozen-critic-paper"},
        ),
        "oracle-methods": (partial(curve, ["oracle_nll"], "adversarial"), METHODS),
        "oracle-trade-off": (
            trade_off,
            {
                "Best-validation MLE by temperature": "oracle-temperature",
                "MLE, 150 epochs": "oracle-mle",
                "SeqGAN": "oracle-seqgan",
                "MaLiGAN": "oracle-maligan",
                "Constant reward": "oracle-constant",
            },
        ),
    },
    "essays": {
        "asap-clusters": (clusters, {"": "asap-genetic"}),
        "asap-search": (
            search,
            {
                "Our operators": "asap-genetic",
                "The paper's operators": "asap-paper-operators",
                "best_of_n": "asap-control",
            },
        ),
    },
    "fnet": {
        "fnet-autoencoder": (COPYING, {"": "fnet-autoencoder"}),
        "fnet-paper": (COPYING, {"": "fnet-autoencoder-paper"}),
    },
}


def main(page, folder):
    for name, (draw, runs) in FIGURES[page].items():
        if missing := [each for each in runs.values() if not Path(folder, each).is_dir()]:
            print(f"{name}.svg needs {', '.join(missing)}.")
            continue
        chart = draw({label: sparring.load(Path(folder, each)) for label, each in runs.items()})
        picture = render("chart.svg", chart=chart, standalone=True)
        (Path(__file__).parent / "figures" / f"{name}.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
