import pytest
import torch

import sparring
from benchmarks import textbook
from sparring import Samples
from sparring_plugins.critics.cnn import CNN
from sparring_plugins.critics.rnn import RNN
from sparring_plugins.tokenizers.word import Word
from toys import CPU, dataset_of, gradient, sentences

TEXTS = sentences(200)


def build(kind, device=CPU, **options):
    torch.manual_seed(0)
    return kind(kind.Options(**options), dataset_of(TEXTS, Word()).tokenizer, device)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("embedding", [5, 256])
def test_the_cnn_equals_the_plain_one_in_values_and_gradients(embedding, device, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    filters = [(1, 7), (2, 90), (4, 200), (9, 5)]
    critic = build(CNN, torch.device(device), embedding=embedding, filters=filters, dropout=0)
    # Sorted texts share prefixes, as rollouts do. Some are copies, or shorter than a filter.
    texts = ["", "", "The", *sorted(TEXTS[:60]), "The cat " * 15]
    weights = torch.randn(len(texts), device=device)
    rows = [torch.tensor([[*critic.tokenizer.encode(text), 0]], device=device) for text in texts]
    found = []
    for logits in (
        torch.cat([textbook.cnn_logits(critic, r) for r in rows]),
        critic.logits(Samples(texts)),
    ):
        critic.network.zero_grad()
        (logits * weights).sum().backward()
        found.append((logits.detach(), gradient(critic.network.parameters())))
    torch.testing.assert_close(found[1], found[0], atol=1e-4, rtol=1e-4)
    with torch.no_grad():
        torch.testing.assert_close(critic.logits(Samples(texts)), found[0][0], atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("kind", [CNN, RNN])
def test_a_score_depends_on_its_text_alone(kind):
    critic, texts = build(kind), ["", "owl", *TEXTS[:9]]
    alone = torch.cat([critic.score(Samples([text])) for text in texts])
    torch.testing.assert_close(critic.score(Samples(texts)), alone, atol=1e-6, rtol=0)
    assert len(alone.unique()) == len(texts)


@pytest.mark.parametrize("kind", [CNN, RNN])
def test_it_learns_to_tell_real_texts_from_scrambled_ones(kind):
    critic = build(kind, epochs=12)
    scrambled = [" ".join(sorted(text.split(), key=len)) for text in TEXTS]
    critic.learn(Samples(TEXTS[:150]), Samples(scrambled[:150]), sparring.Stream(0))
    assert (
        critic.score(Samples(TEXTS[150:])).mean()
        > 0.7
        > 0.3
        > critic.score(Samples(scrambled[150:])).mean()
    )


def test_the_rnn_equals_a_packed_bidirectional_lstm():
    encoder = build(RNN, embedding=6, hidden=4).encoder
    both = torch.nn.LSTM(6, 4, batch_first=True, bidirectional=True)
    reverse = {f"{name}_reverse": value for name, value in encoder.backwards.state_dict().items()}
    both.load_state_dict(encoder.forwards.state_dict() | reverse)
    table, ids, lengths = torch.randn(9, 6), torch.randint(9, (3, 5)), torch.tensor([5, 3, 1])
    packed = torch.nn.utils.rnn.pack_padded_sequence(table[ids], lengths, batch_first=True)
    states, _ = torch.nn.utils.rnn.pad_packed_sequence(both(packed)[0], True, padding_value=-9)
    torch.testing.assert_close(encoder(ids, lengths, table), states.amax(1))
