import gzip
import zipfile
from pathlib import Path

import pytest
import torch

import sparring
from benchmarks.setting import Setting
from sparring.kit import VectorFile, initialise
from sparring_plugins.tokenizers.word import Word
from toys import dataset_of

GLOVE = "the 1 2 3\n. . . 9 9 9\n. 4 5 6\nRed 7 8 9\nred 0 0 1\ncafé -1 0 1e-2\n"


def embed(path, width=3, **options):
    tokenizer = dataset_of(["The Red café, owl."], Word()).tokenizer
    table = torch.full((tokenizer.size, width), 0.5)
    initialise(table, VectorFile(path=path, **options), tokenizer)
    return table[tokenizer.encode("The Red café owl.")]


@pytest.mark.parametrize("name", ["glove.txt", "glove.txt.gz", "glove.zip", "word2vec.vec"])
def test_vectors_as_their_publishers_ship_them(name):
    Path("glove.txt").write_bytes(GLOVE.encode())
    Path("glove.txt.gz").write_bytes(gzip.compress(GLOVE.encode()))
    Path("word2vec.vec").write_bytes(("6 3\n" + GLOVE).replace("\n", " \r\n").encode())
    with zipfile.ZipFile("glove.zip", "w") as archive:
        archive.write("glove.txt")
    expected = [[1, 2, 3], [7, 8, 9], [-1, 0, 0.01], [0.5] * 3, [4, 5, 6]]
    torch.testing.assert_close(embed(name), torch.tensor(expected))


def test_vectors_of_another_size():
    Path("glove.txt").write_bytes(GLOVE.encode())
    assert embed("glove.txt", width=4)[0].tolist() == [1, 2, 3, 0.5]
    full, narrow = (embed("glove.txt", width)[[0, 1, 2, 4]] for width in (3, 2))
    torch.testing.assert_close(torch.pdist(narrow), torch.pdist(full), atol=0.05, rtol=0)


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (b"2 3\nthe \x00\x00\x80\xbf", "binary files must be converted"),
        (b"the 1 2 3\nowl 1 2\n", "line 2: expected 3 numbers"),
        (b"zebra 1 2 3\n", "no vector for any word"),
    ],
)
def test_a_wrong_file_is_explained(content, told):
    Path("wrong.txt").write_bytes(content)
    with pytest.raises(sparring.UsageError, match=told):
        embed("wrong.txt")


def test_a_zip_of_several_files_needs_a_member():
    with zipfile.ZipFile("both.zip", "w") as archive:
        archive.writestr("50d.txt", GLOVE)
        archive.writestr("100d.txt", "the 0 0 0\n")
    with pytest.raises(sparring.UsageError, match=r"100d\.txt, 50d\.txt"):
        embed("both.zip")
    assert embed("both.zip", member="50d.txt")[0].tolist() == [1, 2, 3]


@pytest.mark.parametrize("critic", ["cnn", "rnn"])
def test_generators_and_critics_start_from_glove(recipe, real_file, critic):
    path = real_file("glove/glove.6B.50d.subset.txt.gz")
    start = {"embedding": 50, "vectors": path}
    recipe["critics"] = {"real": {"use": critic, "pretrain_rounds": 0, **start}}
    setting = Setting(recipe, {"generator": start})
    [the] = setting.tokenizer.encode("the")
    for embedding in (setting.generator.network.embedding, setting.critics["real"].embedding):
        assert embedding.weight[the, :2].tolist() == pytest.approx([0.418, 0.24968])
