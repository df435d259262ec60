"""A generator from an earlier run."""

from typing import Any

import sparring


class SavedGenerator(sparring.Generator):
    """An earlier run's generator, to go on training on the same corpus or another.

    It keeps its vocabulary, so a word that is new to it is read as unknown and never written. The
    run's recipe.yaml names the generator itself, with `continues`.
    """

    class Options(sparring.Options):
        run: sparring.InputFile
        """The earlier run's folder."""
        stage: str | None = None
        """Take it as this stage left it. By default, as the last one did."""

    @classmethod
    def stands_for(cls, options: Options, registry: sparring.Registry) -> dict[str, Any]:
        return sparring.Run(options.run.path, registry, "cpu").continuation(options.stage)

    def sample(self, *given: Any, **named: Any) -> sparring.Samples:
        raise NotImplementedError("A recipe puts the earlier run's generator in its place.")
