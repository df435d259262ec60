"""A user's own file."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Annotated, Any

from pydantic import Field, PositiveInt

import sparring
from sparring.kit import loose_name
from sparring_plugins.data import chats, formats, prose
from sparring_plugins.data.cells import SPREADSHEET_ERROR, TOTAL, Labels, string
from sparring_plugins.data.folders import ABOUT_THE_FOLDER, files_of
from sparring_plugins.data.source_file import Row, SourceFile

_SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "valid": "valid",
    "validation": "valid",
    "val": "valid",
    "dev": "valid",
    "test": "test",
}

Names = str | Annotated[list[str], Field(min_length=1)]


class File(sparring.DataSource):
    """Texts from files: plain text, CSV, TSV or JSON, each also compressed; .xlsx; or Parquet.

    The path may be a pattern such as shards/*.json.gz, a folder or a zip file, or - for standard
    input.
    """

    class Options(sparring.InputFile):
        text: Names | None = "text"
        """The column of texts: a name, a path such as `review.body`, or a number from 1. Of
        several, the first that the file has. With null, the file has only prompts."""
        prompt: Names | None = None
        """The column of what each text responds to: a question, a class or a list of chat
        messages. A file of `messages` needs none. Critics also get the row's other columns."""
        turns: Names | None = None
        """In place of `text` and `prompt`, a column that lists a conversation's turns. Each
        responds to the one before or, if they have roles, each of the assistant's to all before."""
        label: str | None = None
        """A column of numbers, shares such as 3/5 or 85%, or words such as true and false."""
        labels: dict[str, float] = {}
        """What other words in that column are worth."""
        group: str | None = None
        """A column that sorts texts into groups, such as essay sets with their own scales."""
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
        """`lines`, `paragraphs`, `csv`, `tsv`, `jsonl`, `xlsx`, `parquet`, or `document` for a text
        per file. By default the extension decides, or else the content."""
        rows: PositiveInt | None = None
        """Read no more rows than this from each of the training, validation and test paths."""
        encoding: str | None = None
        """Such as `utf-8` or `cp1251`. By default it is detected."""
        language: sparring.Language = "en"
        """The texts' language, such as `de`, which decides where sentences end."""

        @classmethod
        def outdated_by(cls, key: str, values: Mapping[str, Any]) -> list[str]:
            files = [s for s in ("valid", "test") if not isinstance(values.get(s), float)]
            own = [*files, "format", "encoding"] if key == "path" else []  # a share suits any file
            own += {"text": ["turns"], "prompt": ["turns"], "turns": ["prompt"]}.get(key, [])
            return [*super().outdated_by(key, values), *own]

    options: Options

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        if options.only_group is not None and options.group is None:
            raise sparring.UsageError("has `only_group` and no `group` column to look in.")
        if not (options.text or options.prompt or options.turns):
            raise sparring.UsageError("needs a `text` column, or else a `prompt`.")
        if options.valid == 0:
            raise sparring.UsageError("needs validation texts: `valid` must be above 0.")

    @classmethod
    def has_labels(cls, options: Options) -> bool:
        return options.label is not None

    @classmethod
    def has_texts(cls, options: Options) -> bool:
        return bool(options.text or options.turns)

    def read(self) -> sparring.Examples:
        return self._examples(self.options)

    def read_every_row(self) -> list[sparring.Example]:
        """As `read`, with an empty text for each row that it would leave out."""
        return [example for example, _ in self._rows(self.options, None, keep_blanks=True)]

    def load(self) -> sparring.Corpus:
        options = self.options
        splits: dict[str, sparring.Examples] = {
            s: sparring.Examples() for s in ("train", "valid", "test")
        }
        for example, split in self._rows(options, options.split):
            splits[split].append(example)
        few = splits["train"]
        if 0 < len(few) < prose.FEWEST_TEXTS and not (
            options.label or options.split or few[0].prompt
        ):
            splits["train"] = sparring.Examples(prose.divided(few, options.language))
            if len(splits["train"]) > len(few):
                self.notes.append(
                    f"Its {len(few)} long text(s) were divided into {len(splits['train']):,}."
                )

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
        """Every spelling of a group stands for the first."""
        if name is None:
            return None
        key = loose_name(name)
        return self._spellings.setdefault(key, name) if new else self._spellings.get(key, name)

    def _examples(self, file: sparring.InputFile) -> sparring.Examples:
        return sparring.Examples(example for example, _ in self._rows(file, None))

    def _rows(
        self, file: sparring.InputFile, split: str | None, keep_blanks: bool = False
    ) -> Iterator[tuple[sparring.Example, str]]:
        options, kept, dropped = self.options, 0, Counter[str]()
        labels = Labels(options.labels)
        rows = islice(self._cells(file, split, keep_blanks), options.rows)
        for where, cells, (prompt, text) in self._exchanges(rows):
            group = self._group(string(cells.get("group"), where) or None)
            if len(text) > prose.LONGEST_TEXT:
                raise sparring.UsageError(
                    f"{where}: this text has {len(text):,} characters, and one may have "
                    f"{prose.LONGEST_TEXT:,}. Divide it, such as into a paragraph on each line."
                )
            reason = label = None
            if any(isinstance(e, str) and SPREADSHEET_ERROR.fullmatch(e) for e in (text, prompt)):
                reason = "a spreadsheet's error, such as #N/A"
            elif not text and self.has_texts(options):
                reason = "no text"
            elif not prompt and (options.prompt or options.turns):
                reason = "no prompt"
            elif self._group(options.only_group, new=False) not in (None, group):
                reason = f"not in group {options.only_group}"
            elif options.label and (label := labels.read(cells.get("label"), where)) is None:
                reason = "no usable label"
            if reason:
                dropped[reason] += 1
                if keep_blanks:
                    yield sparring.Example(""), "train"
                continue
            part = _SPLIT_NAMES.get(string(cells.get("split"), where).lower()) if split else "train"
            if part is None:
                raise sparring.UsageError(
                    f"{where}: {cells.get('split')!r} is not train, valid or test."
                )
            kept += 1
            example = sparring.Example(text, label, group)
            yield (
                chats.with_prompt(example, prompt, cells.get("row", {})) if prompt else example,
                part,
            )
        self.notes += labels.check()
        if not kept:
            reasons = ", ".join(f"{count} with {reason}" for reason, count in dropped.items())
            raise sparring.UsageError(
                f"{file.path} is empty of usable texts. Rows: {reasons or 'none'}."
            )
        self.dropped += dropped

    def _exchanges(
        self, rows: Iterable[tuple[str, dict[str, Any]]]
    ) -> Iterator[tuple[str, dict[str, Any], chats.Exchange]]:
        options = self.options
        for where, cells in rows:
            main = cells.get("text")
            if options.turns and main:
                # The whole conversation, and any other list, would be repeated for each turn.
                row = {k: v for k, v in cells.get("row", {}).items() if not isinstance(v, list)}
                for exchange in list(chats.every_exchange(main, where)) or [("", "")]:
                    yield where, cells | {"row": row}, exchange
            elif options.text is None:
                chat = chats.messages(main, where)
                answered = chat and chat[-1]["role"] == "assistant"
                yield (
                    where,
                    cells,
                    (chat[:-1] if chat and answered else chat or string(main, where), ""),
                )
            else:
                yield where, cells, chats.last_exchange(cells.get("prompt"), main, where)

    def _cells(
        self, file: sparring.InputFile, split: str | None, every_row: bool
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each row of every file that the path stands for, with where it is."""
        options = self.options
        main = "turns" if options.turns else "text" if options.text else "prompt"
        named = {
            "text": getattr(options, main),
            "prompt": options.prompt if main == "text" else None,
            "label": options.label,
            "group": options.group,
            "split": split,
        }
        columns = {
            role: [n] if isinstance(n, str) else n for role, n in named.items() if n is not None
        }
        file.fetch()
        for paths, in_folder in map(files_of, file.matches()):
            for path in paths:
                source = SourceFile(
                    path, dict(columns), options.encoding, self.notes, bool(options.prompt), main
                )
                if in_folder and ABOUT_THE_FOLDER.fullmatch(path.name):
                    self.dropped["a file about the folder, such as a README"] += 1
                elif kind := options.format or formats.format_of(source, in_folder):
                    place = source.from_path
                    given = {
                        role: place[names[0]]
                        for role, names in columns.items()
                        if names[0] in place
                    }
                    rows = formats.READERS[kind](source)
                    if kind in ("csv", "tsv", "xlsx") and not every_row:
                        rows = self._without_totals(source, rows)
                    for line, cells in rows:
                        if cells or every_row:
                            yield f"{path}, line {line}", given | cells
                else:
                    self.dropped["a file of another kind"] += 1

    def _without_totals(self, source: SourceFile, rows: Iterable[Row]) -> Iterator[Row]:
        """Leave out a table's last rows if they are called totals, or their label is the sum."""
        held: list[Row] = []
        total, count, largest = 0.0, 0, 0.0
        for line, cells in (row for row in rows if row[1]):
            try:
                label = float(str(cells.get("label")).replace(",", "."))
            except ValueError:
                label = 0.0
            adds_up = count > 2 and abs(total) > largest and math.isclose(label, total)
            if adds_up or TOTAL.fullmatch(str(cells["text"]).strip()):
                held.append((line, cells))
            else:
                yield from (*held, (line, cells))
                held, total, count = [], total + label, count + (label != 0)
                largest = max(largest, abs(label))
        for line, cells in held:
            self.dropped["a row of totals"] += 1
            source.note(f"has totals on line {line}, {cells['text']!r:.40}, which were left out.")
