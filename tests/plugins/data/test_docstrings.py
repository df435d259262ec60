import sys

from sparring_plugins.data.docstrings import Docstrings


def test_thousands_of_plain_sentences_are_read_without_importing_their_modules():
    before = set(sys.modules)
    texts = [example.text for example in Docstrings().read()]
    assert 4000 < len(set(texts)) == len(texts) < 12_000
    assert all(text[0].isupper() and text.endswith(".") for text in texts)
    assert any("turtle" in text for text in texts)
    assert "turtle" not in set(sys.modules) - before
