import pytest
import torch

import sparring
from benchmarks import textbook
from sparring_plugins.generators.lstm import LSTM
from sparring_plugins.tokenizers.word import Word
from toys import CPU, dataset_of, gradient, sentences


@pytest.mark.parametrize("options", [{"layers": 3}, {"tied": False}, {"embedding": 9, "hidden": 9}])
def test_loss_log_probs_and_gradients_equal_the_plain_ones(options):
    tokenizer = Word(Word.Options(vocab_size=20, max_length=7))
    samples = dataset_of(sentences(50), tokenizer).encoded("train")
    tokens = samples.tokens(tokenizer)
    generator = LSTM(LSTM.Options(dropout=0, **options), tokenizer, CPU)
    found = []
    for loss in (
        textbook.loss(generator, tokens),
        generator.loss(samples, training=True),
        -generator.log_probs(samples).sum() / tokens.predicted.sum(),
    ):
        generator.network.zero_grad()
        loss.backward()
        found.append((loss.detach(), gradient(generator.parameters())))
    torch.testing.assert_close(found[1:], [found[0]] * 2)


def test_dropout_is_for_learning_alone():
    tokenizer = Word()
    samples = dataset_of(sentences(20), tokenizer).encoded("train")
    generator = LSTM(LSTM.Options(dropout=0.5), tokenizer, CPU)
    assert generator.loss(samples, training=True) != generator.loss(samples, training=True)
    assert torch.equal(generator.log_probs(samples), generator.log_probs(samples))


def test_neither_the_unknown_nor_the_start_token_is_sampled():
    tokenizer = Word(Word.Options(vocab_size=3))
    dataset_of(sentences(20), tokenizer)
    ids = LSTM(None, tokenizer, CPU).sample(500, sparring.Stream(0)).tokens(tokenizer).ids
    assert ids.unique().tolist() == [0, 1, 2, 3]
