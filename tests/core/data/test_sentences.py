import pytest

from sparring import join_sentences, split_sentences


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("One. Two!\n\nThree?", 3),
        ("你好。再见。", 2),
        ("यह एक है। वह दो है।", 2),
        ("no stop", 1),
        ("", 1),
    ],
)
def test_splitting_loses_nothing(text, count):
    sentences = split_sentences(text)
    assert (len(sentences), join_sentences(sentences)) == (count, text)


def test_sentences_can_be_rearranged():
    assert join_sentences(split_sentences("One here. Two there.")[::-1]) == "Two there. One here."
    assert join_sentences(split_sentences("你好。再见。")[::-1]) == "再见。你好。"
