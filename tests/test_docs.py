"""The manual's examples run, its links lead somewhere, and its reference is current."""

import csv
import re
import shlex
from pathlib import Path

import pytest

from docs.api import api
from docs.reference import reference
from sparring_plugins.data import docstrings
from toys import sentences

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", ["recipes.md", "plugins.md"])
def test_the_examples_run_in_order(page, cli, monkeypatch):
    # Every run reads the standard library anew, and a few modules are enough here.
    monkeypatch.setattr(docstrings, "_sources", lambda folder: sorted(folder.glob("[ad]*.py")))
    with Path("reviews.csv").open("w", newline="") as file:
        rows = [(" ".join(sentences(2, n)), n % 5, "ab"[n % 2]) for n in range(150)]
        csv.writer(file).writerows([("body", "stars", "product"), *rows])
    blocks = re.findall(
        r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL
    )
    assert len(blocks) > 8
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
