"""A user's own file."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Annotated, Any

from pydantic import Field, PositiveInt

import sparring
from sparring_plugins.data import formats
from sparring_plugins.data.source_file import SourceFile

LONGEST_TEXT = 1_000_000
"""In characters."""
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
    """Texts from files: plain lines, CSV, TSV or JSON, each also gzipped; .xlsx; or Parquet.

    The path may be a pattern such as shards/*.json.gz, or a folder with a text in each file.
    """

    class Options(sparring.InputFile):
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
        format: formats.Format | None = None
        """`lines`, `csv`, `tsv`, `jsonl`, `xlsx`, `parquet`, or `document` for a text per file. By
        default the extension decides."""
        rows: PositiveInt | None = None
        """Read no more rows than this from each of the training, validation and test paths."""
        encoding: str | None = None
        """Such as `utf-8` or `cp1251`. By default it is detected."""

        @classmethod
        def outdated_by(cls, key: str, values: Mapping[str, Any]) -> list[str]:
            files = [s for s in ("valid", "test") if not isinstance(values.get(s), float)]
            own = [*files, "format", "encoding"] if key == "path" else []  # a share suits any file
            return [*super().outdated_by(key, values), *own]

    options: Options

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        if options.only_group is not None and options.group is None:
            raise sparring.UsageError("has `only_group` and no `group` column to look in.")
        if options.valid == 0:
            raise sparring.UsageError("needs validation texts: `valid` must be above 0.")

    @classmethod
    def has_labels(cls, options: Options) -> bool:
        return options.label is not None

    def read(self) -> sparring.Examples:
        return self._examples(self.options)

    def read_every_row(self) -> list[sparring.Example]:
        """As `read`, with an empty text for a row that has none."""
        return [example for example, _ in self._rows(self.options, None, keep_blanks=True)]

    def load(self) -> sparring.Corpus:
        options = self.options
        splits: dict[str, sparring.Examples] = {
            s: sparring.Examples() for s in ("train", "valid", "test")
        }
        for example, split in self._rows(options, options.split):
            splits[split].append(example)

        def held_out(split: str, request: float | sparring.InputFile | None) -> Any:
            if isinstance(request, sparring.InputFile):
                return [*splits[split], *self._examples(request)]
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

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {}

    def _group(self, name: str | None, new: bool = True) -> str | None:
        """A group typed in another case, width or spacing, or with a full stop, is the same one."""
        if name is None:
            return None
        key = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")
        return self._spellings.setdefault(key, name) if new else self._spellings.get(key, name)

    def _examples(self, file: sparring.InputFile) -> sparring.Examples:
        return sparring.Examples(example for example, _ in self._rows(file, None))

    def _rows(
        self, file: sparring.InputFile, split: str | None, keep_blanks: bool = False
    ) -> Iterator[tuple[sparring.Example, str]]:
        options, kept, dropped = self.options, 0, Counter[str]()
        for where, cells in islice(self._cells(file, split), options.rows):
            text, group = _string(cells["text"], where), _string(cells.get("group"), where) or None
            group = self._group(group)
            label = _number(cells.get("label"), where)
            part = _SPLIT_NAMES.get(_string(cells.get("split", "train"), where).lower())
            if part is None:
                raise sparring.UsageError(
                    f"{where}: {cells['split']!r} is not train, valid or test."
                )
            if len(text) > LONGEST_TEXT:
                raise sparring.UsageError(
                    f"{where}: this text has {len(text):,} characters, and one may have "
                    f"{LONGEST_TEXT:,}. Divide it, such as into a paragraph on each line."
                )
            if not text and not keep_blanks:
                dropped["no text"] += 1
            elif self._group(options.only_group, new=False) not in (None, group):
                dropped[f"not in group {options.only_group}"] += 1
            elif options.label is not None and label is None:
                dropped["no usable label"] += 1
            else:
                kept += 1
                yield sparring.Example(text, label, group), part
        if not kept:
            reasons = ", ".join(f"{count} with {reason}" for reason, count in dropped.items())
            advice = f" A label is a number: is {options.label!r} the right column?" * (
                "no usable label" in dropped
            )
            raise sparring.UsageError(
                f"{file.path} is empty of usable texts. Rows: {reasons or 'none'}.{advice}"
            )
        self.dropped += dropped

    def _cells(
        self, file: sparring.InputFile, split: str | None
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each row of every file that the path stands for, with where it is."""
        options = self.options
        named = {
            "text": options.text,
            "label": options.label,
            "group": options.group,
            "split": split,
        }
        columns = {
            role: [n] if isinstance(n, str) else n for role, n in named.items() if n is not None
        }
        source = SourceFile(file.fetch(), dict(columns), options.encoding, self.notes)
        for match in file.matches():
            inside = (
                p
                for p in match.rglob("*")
                if p.is_file() and "/." not in f"/{p.relative_to(match).as_posix()}"
            )
            for path in sorted(inside) if match.is_dir() else [match]:
                if kind := options.format or formats.format_of(path, in_folder=match.is_dir()):
                    for line, cells in formats.rows(replace(source, path=path), kind):
                        yield f"{path}, line {line}", cells
                else:
                    self.dropped["a file of another kind"] += 1


def _string(cell: Any, where: str) -> str:
    if isinstance(cell, dict | list | bytes):
        raise sparring.UsageError(f"{where}: expected text, and found a list, an object or bytes.")
    if isinstance(cell, float):  # a spreadsheet holds the group 1 as 1.0, and a blank as NaN
        cell = int(cell) if cell.is_integer() else cell if cell == cell else None
    # JSON can spell half of a surrogate pair, which nothing downstream could print or hash.
    return (
        ""
        if cell is None
        else str(cell).replace("\r\n", "\n").strip().encode(errors="replace").decode()
    )


def _number(cell: Any, where: str) -> float | None:
    text = str(int(cell)) if isinstance(cell, bool) else _string(cell, where)
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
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
