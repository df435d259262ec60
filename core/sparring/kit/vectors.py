"""GloVe and word2vec text vectors as initial embeddings."""

import gzip
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack
from typing import IO, Any

import numpy as np
import torch
from torch import Tensor

from sparring.errors import UsageError, suggest
from sparring.interfaces.tokenizer import Tokenizer
from sparring.kit.input_file import InputFile


class VectorFile(InputFile):
    """Word vectors in GloVe's or word2vec's text format: plain, gzipped or in a zip."""

    member: str | None = None
    """Which file to read, in a zip that has several."""

    @classmethod
    def outdated_by(cls, key: str, values: Mapping[str, Any]) -> list[str]:
        return [*super().outdated_by(key, values), "member"] if key == "path" else []

    def read(self, words: Collection[str]) -> dict[str, np.ndarray]:
        """The vectors of those `words` that the file has."""
        wanted, found = {word.encode(): word for word in words}, {}
        for number, word, numbers, size in self._entries():
            if word in wanted:
                try:
                    vector = np.array(numbers.split(), dtype=np.float32)
                except ValueError:
                    continue  # a phrase, such as ". . ." in GloVe's 840B release
                if len(vector) != size or not np.isfinite(vector).all():
                    raise UsageError(f"{self.path}, line {number}: expected {size} numbers.")
                found[wanted.pop(word)] = vector
        return found

    def check(self) -> None:
        """Read the first vector, if the file is there, so that a wrong file stops a run early."""
        if self.location().exists():
            next(self._entries(checked=False))

    def _entries(self, checked: bool = True) -> Iterator[tuple[int, bytes, bytes, int]]:
        size = 0
        for number, line in enumerate(self._lines(checked), start=1):
            word, _, numbers = (
                line.removeprefix(b"\xef\xbb\xbf").replace(b"\t", b" ").partition(b" ")
            )
            if not line.strip() or (number == 1 and word.isdigit() and numbers.strip().isdigit()):
                continue  # word2vec begins with the count and size of its vectors
            if not size:
                try:
                    size = len([float(each) for each in numbers.split()])
                except ValueError:
                    break
            if size:
                yield number, word, numbers, size
        if not size:
            raise UsageError(
                f"{self.path} is not in GloVe's or word2vec's text format: UTF-8, with a word and "
                "its numbers on each line. word2vec's binary files must be converted."
            )

    def _lines(self, checked: bool) -> Iterator[bytes]:
        path = self.fetch() if checked else self.location()
        try:
            with ExitStack() as stack:
                file: IO[bytes] | gzip.GzipFile
                if path.suffix.lower() == ".zip":
                    archive = stack.enter_context(zipfile.ZipFile(path))
                    names = archive.namelist()
                    member = self.member or (names[0] if len(names) == 1 else "")
                    if member not in names:
                        advice = suggest(member, names)
                        raise UsageError(f"{path}: say which file to read, as `member`. {advice}")
                    file = archive.open(member)
                else:
                    file = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
                stack.callback(file.close)
                yield from file
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
            raise UsageError(f"{path} cannot be read, or is damaged: {error}") from error


def token_vectors(file: VectorFile, tokenizer: Tokenizer) -> dict[int, np.ndarray]:
    """By id, each token's vector or that of its lower-case form, where the file has one."""
    spelled = {i: tokenizer.spell([i]) for i in range(tokenizer.outputs)}
    words = {i: tokenizer.plain(tokens[0]) for i, tokens in spelled.items() if tokens}
    vectors = file.read({form for word in words.values() for form in (word, word.lower())})
    forms = {i: word if word in vectors else word.lower() for i, word in words.items()}
    found = {i: vectors[form] for i, form in forms.items() if form in vectors}
    if not found:
        raise UsageError(f"{file.path} has no vector for any word of this corpus.")
    return found


@torch.no_grad()
def initialise(
    embeddings: Tensor,
    file: VectorFile | None,
    tokenizer: Tokenizer,
    *,
    rescale: bool = False,
) -> None:
    """Set each token's row from its vector.

    Shorter vectors fill the leading columns. Longer ones keep their principal components. With
    `rescale`, they take the spread that the embeddings had, for a network that depends on it.
    """
    if file is None:
        return
    vectors = token_vectors(file, tokenizer)
    rows, table = list(vectors), torch.from_numpy(np.stack(list(vectors.values())))
    if table.shape[1] > embeddings.shape[1]:
        table = table - table.mean(0)
        table = table @ torch.linalg.svd(table, full_matrices=False).Vh[: embeddings.shape[1]].T
    if rescale:
        table = table * (float(embeddings.std()) / float(table.square().mean().sqrt()))
    embeddings[rows, : table.shape[1]] = table.to(embeddings)
