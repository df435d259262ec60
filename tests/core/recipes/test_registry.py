import pkgutil
from pathlib import Path

import pytest

import sparring
from sparring.recipes.registry import Registry
from toys import plugin

RHYME = '''
import sparring

class Rhyme(sparring.Critic):
    """Rewards texts that end in a given way."""

    class Options(sparring.Options):
        ending: str = "ing"

    def score(self, samples):
        return [float(text.endswith(self.options.ending)) for text in samples.texts]

@sparring.hookimpl
def sparring_critics():
    return {"rhyme": Rhyme}
'''


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a module look installed, with an entry point."""
    monkeypatch.syspath_prepend(tmp_path)

    def write(name, source):
        info = tmp_path / f"{name}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[sparring]\nplugin = {name}\n")
        (tmp_path / f"{name}.py").write_text(source)

    return write


def test_a_plugin_file_is_recorded_and_never_loaded_unasked(recipe, cli):
    Path("rhyme.py").write_text(RHYME)
    Path("texts.txt").write_text("In the barn.\nBy the gate.\n")
    rhyme = {"critics.rhyme": {"use": "rhyme", "ending": "barn."}}
    run = sparring.run(recipe, rhyme, plugins=["rhyme.py"], out="run")
    assert [record["scores"]["rhyme"] for record in run.score(["A barn.", "A gate."])] == [1, 0]
    refused = cli("score", "run", "texts.txt")
    assert refused.exit_code == 2
    assert f"--plugin {Path('rhyme.py').resolve()}" in refused.stderr
    assert cli("score", "run", "texts.txt", "--plugin", "rhyme.py").exit_code == 0
    assert cli("sample", "run").exit_code == 0


def test_a_broken_plugin_is_named_and_stops_no_other(install, cli):
    install("a_broken_one", "import not_there")
    install("a_sound_one", RHYME)
    listed = cli("list", "critics")
    assert "[a_sound_one]" in listed.stdout
    assert "a_broken_one failed to load. ModuleNotFoundError" in listed.stderr


def test_two_plugins_with_one_name_are_both_named(install):
    install("first_rhymes", RHYME)
    install("second_rhymes", RHYME)
    with pytest.raises(sparring.UsageError) as caught:
        Registry().find("critics", "rhyme")
    assert all(f"{each}_rhymes:rhyme" in str(caught.value) for each in ("first", "second"))
    assert Registry().find("critics", "second_rhymes:rhyme").value.__module__ == "second_rhymes"


def test_a_misspelt_hook_and_an_unfinished_class_are_told():
    with pytest.raises(sparring.UsageError, match="Did you mean 'sparring_critics'"):
        Registry([plugin(critic={})])
    with pytest.raises(sparring.UsageError, match="must define: score"):
        Registry([plugin(critics={"bare": sparring.Critic})]).find("critics", "bare")


def test_a_plugin_adds_a_command(install, cli):
    assert cli("hi").exit_code == 2
    source = "import click, sparring\n@sparring.hookimpl\ndef sparring_commands():\n"
    install(
        "greets", source + "    return {'hi': click.Command('hi', callback=lambda: print('hello'))}"
    )
    assert cli("hi").stdout == "hello\n"


@pytest.mark.parametrize("package", [sparring, sparring.kit])
def test_every_public_name_exists_and_no_module_hides_one(package):
    names = set(package.__all__) - {"kit"}
    assert all(getattr(package, name) is not None for name in names)
    assert not names & {each.name for each in pkgutil.iter_modules(package.__path__)}
