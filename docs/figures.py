"""Draws the manual's figures from run folders.

python docs/figures.py curve OUT.svg KEY[,KEY] STAGE [LABEL=]RUN...
python docs/figures.py trade-off OUT.svg [LABEL=]RUN...
python docs/figures.py search OUT.svg [LABEL=]RUN...
python docs/figures.py clusters OUT.svg RUN
"""

import sys
from pathlib import Path

from sklearn.decomposition import TruncatedSVD

import sparring
from sparring_plugins.tools.pages.charts import Chart, Series
from sparring_plugins.tools.pages.rendering import render
from sparring_plugins.tools.report.runs import trade_offs


def labelled(words):
    return [(word.partition("=")[0], sparring.load(word.rpartition("=")[2])) for word in words]


def curve(keys, stage, *runs):
    chart = Chart(keys.replace(",", " and "), "step")
    for label, run in labelled(runs):
        for key in keys.split(","):
            points = [(line["step"], line[key]) for line in run.log(stage) if key in line]
            chart.series.append(Series(label if len(runs) > 1 else key, points))
    return chart


def trade_off(*runs):
    """The first run's temperature curve, and each other run's last stage."""
    stages = {}
    for label, run in labelled(runs):
        last = list(run.summary["stages"].values())[-1]
        stages[label] = last | {"temperatures": []} if stages else last
    return trade_offs(stages)[0]


def search(*runs):
    """Runs with one label are seeds of one method, and share a colour."""
    chart = Chart("mean fitness of each generation", "critic calls")
    methods = {}
    for label, run in labelled(runs):
        methods.setdefault(label, []).extend(
            (e["critic_calls"], e["fitness"]) for e in run.log("evolve")
        )
    chart.series.extend(Series(label, points, line=False) for label, points in methods.items())
    return chart


def clusters(folder):
    """The validation essays on their TF-IDF's leading components, by their nearest centre."""
    run = sparring.load(folder)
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


if __name__ == "__main__":
    kind, out, *words = sys.argv[1:]
    drawn = {"curve": curve, "trade-off": trade_off, "search": search, "clusters": clusters}[kind](
        *words
    )
    Path(out).write_text(render("chart.svg", chart=drawn, standalone=True), encoding="utf-8")
