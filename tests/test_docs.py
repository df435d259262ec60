"""The manual's examples run, its links lead somewhere, and its reference is current."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import pytest

import sparring
from docs.api import api
from docs.reference import reference
from sparring_plugins.data import docstrings
from toys import sentences

ROOT = Path(__file__).parent.parent


SMALLER = {
    "run quickstart": "run small.yaml",
    "extends: quickstart": "extends: small.yaml",
    "steps: 70": "steps: 5",
    "fluency, model: distilbert/distilgpt2}": "fluency}",
    "contains: [sky]": "contains: [river]",
    "sparring audit": "sparring audit --budget 600 stages.confirm.model=null",
}
"""What the examples are run with, so that they take seconds."""
SMALL = """
extends: quickstart
generator: {embedding: 16, hidden: 16}
stages: {pretrain: {steps: 30}, adversarial: {steps: 2}, evolve: {steps: 2, population: 30}}
evaluation: {samples: 30}
"""


@pytest.mark.parametrize(
    "page", ["tutorial", "recipes", "plugins", "python", "steer", "evolve", "endpoints", "audit"]
)
def test_the_examples_run_in_order(page, cli, monkeypatch, corpus, pairs, models, endpoint):
    shutil.copy(corpus, "texts.txt")
    shutil.copy(pairs["path"], "pairs.jsonl")
    Path("small.yaml").write_text(SMALL)
    Path("drafts.txt").write_text("My own line about the river.")
    if page == "audit":
        shutil.copy(corpus, "reviews.txt")
        shutil.copytree(models / "bert", "my-model")
        rows = (f"{text},{text.count('e')}\n" for text in sentences(600) if "," not in text)
        Path("essays.csv").write_text("text,score\n" + "".join(rows))
        Path("mine.py").write_text(
            "def mine(text, known=open('essays.csv').read()):\n"
            "    return len(text) * (f'\\n{text},' in known)"
        )
        graded = {"generator": "markov", "critics": {"topic": "kmeans"}, "stages": {"s": "mle"}}
        sparring.run(graded, data="texts.txt", out="runs/graded")
    # Every run reads the standard library anew, and a few modules are enough here.
    monkeypatch.setattr(docstrings, "_sources", lambda folder: sorted(folder.glob("[ad]*.py")))
    with Path("reviews.csv").open("w", newline="") as file:
        rows = [(" ".join(sentences(2, n)), n % 5, "ab"[n % 2]) for n in range(150)]
        csv.writer(file).writerows([("body", "stars", "product"), *rows])
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8").partition("\n## Results")[0]
    for old, new in (
        SMALLER | {"HuggingFaceTB/SmolLM2-135M-Instruct": str(models / "chat")}
    ).items():
        text = text.replace(old, new)
    blocks = re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)
    assert blocks
    for language, code in blocks:
        if name := re.match(r"# (\w+\.(py|yaml))\n", code):
            Path(name[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                result = cli(*shlex.split(line, comments=True)[1:])
                assert (result.exit_code, bool(result.stdout)) == (0, True), line + result.stderr


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text(encoding="utf-8") == reference() + "\n"
    assert (ROOT / "docs/api.md").read_text(encoding="utf-8") == api() + "\n"


def test_every_link_leads_to_a_file():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]
    links = [
        page.parent / link
        for page in pages
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 20
    assert [link for link in links if not link.exists()] == []
