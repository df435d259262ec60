"""A user's own file."""

import math
import re
from collections import Counter
from typing import Annotated, Any

from pydantic import Field

import sparring
from sparring_plugins.data.formats import Format, Reader

_SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "valid": "valid",
    "validation": "valid",
    "val": "valid",
    "dev": "valid",
    "test": "test",
}


class File(sparring.DataSource):
    """Texts from a file: plain lines, CSV, TSV or JSON Lines, each also gzipped."""

    class Options(sparring.InputFile):
        replaces = {
            "path": (*sparring.InputFile.replaces["path"], "valid", "test", "format", "encoding")
        }

        text: str | Annotated[list[str], Field(min_length=1)] = "text"
        """The column of texts. Of several names, the first that the file has."""
        label: str | None = None
        """A column of numbers, such as grades."""
        group: str | None = None
        """A column that sorts texts into groups, such as the prompt that each answers."""
        only_group: str | None = None
        """Keep this group alone."""
        split: str | None = None
        """A column that says `train`, `valid` or `test`."""
        valid: sparring.Share | sparring.InputFile | None = None
        """A file of validation texts, or the share to draw. By default a tenth, at most 5,000."""
        test: sparring.Share | sparring.InputFile | None = None
        """A file of test texts, or the share to draw. By default a tenth, at most 5,000."""
        split_seed: int = 0
        """Decides which texts are drawn. The recipe's `seed` does not."""
        format: Format | None = None
        """`lines`, `csv`, `tsv` or `jsonl`. By default the file's extension decides."""
        encoding: str | None = None
        """Such as `utf-8` or `cp1251`. By default it is detected."""

    options: Options

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        if options.only_group is not None and options.group is None:
            raise sparring.UsageError("has `only_group` and no `group` column to look in.")
        if options.valid == 0:
            raise sparring.UsageError("needs validation texts: `valid` must be above 0.")

    def read(self) -> list[sparring.Example]:
        return [example for example, _ in self._rows(self.options, None)]

    def load(self) -> sparring.Corpus:
        options = self.options
        splits: dict[str, list[sparring.Example]] = {"train": [], "valid": [], "test": []}
        for example, split in self._rows(options, options.split):
            splits[split].append(example)

        def held_out(split: str, request: float | sparring.InputFile | None) -> Any:
            if isinstance(request, sparring.InputFile):
                return splits[split] + [example for example, _ in self._rows(request, None)]
            return splits[split] or request

        valid, test = held_out("valid", options.valid), held_out("test", options.test)
        if test is None and (options.split or isinstance(options.valid, sparring.InputFile)):
            test = 0.0  # whoever gives the splits has said which texts are for training
        try:
            return sparring.Corpus.divide(
                splits["train"],
                seed=options.split_seed,
                valid=valid,
                test=test,
                dropped=self.dropped,
            )
        except sparring.UsageError as error:
            raise sparring.UsageError(f"{options.path}: {error}") from None

    def _rows(
        self, file: sparring.InputFile, split: str | None
    ) -> list[tuple[sparring.Example, str]]:
        options, path = self.options, file.fetch()
        named = {
            "text": options.text,
            "label": options.label,
            "group": options.group,
            "split": split,
        }
        columns = {
            role: [n] if isinstance(n, str) else n for role, n in named.items() if n is not None
        }
        rows, dropped = [], Counter[str]()
        for line, cells in Reader(
            path, dict(columns), options.encoding, options.format, self.notes
        ).rows():
            where = f"{path}, line {line}"
            text, group = _string(cells["text"], where), _string(cells.get("group"), where) or None
            label = _number(cells.get("label"), where)
            part = _SPLIT_NAMES.get(_string(cells.get("split", "train"), where).lower())
            if part is None:
                raise sparring.UsageError(
                    f"{where}: {cells['split']!r} is not train, valid or test."
                )
            if not text:
                dropped["no text"] += 1
            elif options.only_group not in (None, group):
                dropped[f"not in group {options.only_group}"] += 1
            elif options.label is not None and label is None:
                dropped["no usable label"] += 1
            else:
                rows.append((sparring.Example(text, label, group), part))
        if not rows:
            reasons = ", ".join(f"{count} with {reason}" for reason, count in dropped.items())
            raise sparring.UsageError(
                f"{path} is empty of usable texts. Rows: {reasons or 'none'}."
            )
        self.dropped += dropped
        return rows


def _string(cell: Any, where: str) -> str:
    if isinstance(cell, dict | list):
        raise sparring.UsageError(f"{where}: expected text, and found a JSON list or object.")
    # JSON can spell half of a surrogate pair, which nothing downstream could print or hash.
    return "" if cell is None else str(cell).strip().encode(errors="replace").decode()


def _number(cell: Any, where: str) -> float | None:
    text = str(int(cell)) if isinstance(cell, bool) else _string(cell, where)
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise sparring.UsageError(
            f"{where}: the label {text} could be {text.replace(',', '')} or "
            f"{text.replace(',', '.')}. Write it as one of those."
        )
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
