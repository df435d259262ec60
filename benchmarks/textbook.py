"""The same computations written the plain way, on the product's own weights.

The benchmark times these, and the tests hold each tuned path equal to them.
"""

import torch
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from torch.nn import functional as F


def next_logits(generator, ids, states=None):
    """[texts, positions, outputs] logits after each of `ids`, and each layer's state."""
    network = generator.network
    x, after = network.embedding(ids), []
    for layer, state in zip(network.layers, states or [None] * len(network.layers), strict=True):
        x, state = layer(x, state)
        after.append(state)
    return F.linear(network.projection(x), *generator.output_layer()), after


@torch.no_grad()
def complete(generator, prefixes):
    """Read the prefixes, then draw a token at a time up to the full length."""
    tokenizer = generator.tokenizer
    ids, latest, states = prefixes, F.pad(prefixes, (1, 0), value=tokenizer.start), None
    while ids.shape[1] < tokenizer.max_length:
        logits, states = next_logits(generator, latest, states)
        latest = torch.multinomial(logits[:, -1].softmax(1), 1)
        ids = torch.cat([ids, latest], 1)
    return ids


def sample(generator, count, batch_size=64):
    empty = torch.zeros(count, 0, dtype=torch.long, device=generator.device)
    return torch.cat([complete(generator, batch) for batch in empty.split(batch_size)])


def loss(generator, tokens):
    logits, _ = next_logits(generator, tokens.previous)
    targets = tokens.ids.masked_fill(~tokens.predicted, -100)
    return F.cross_entropy(logits.flatten(0, 1), targets.flatten())


def cnn_logits(critic, ids):
    """[texts] log-odds for texts of one length."""
    encoder = critic.encoder
    x = critic.embedding(ids).transpose(1, 2)  # [texts, embedding, positions]
    biases = encoder.bias.split([len(weight) for weight in encoder.filters])
    pooled = []
    for weight, bias in zip(encoder.filters, biases, strict=True):
        padded = F.pad(x, (0, max(weight.shape[1] - x.shape[2], 0)))
        pooled.append(F.conv1d(padded, weight.transpose(1, 2), bias).relu().max(2).values)
    features = torch.cat(pooled, 1)
    gate, transform = encoder.highway(features).chunk(2, 1)
    mixed = gate.sigmoid() * transform.relu() + (1 - gate.sigmoid()) * features
    classes = critic.output(F.dropout(mixed, critic.options.dropout, torch.is_grad_enabled()))
    return classes[:, 1] - classes[:, 0]


@torch.no_grad()
def rewards(generator, critic, ids, rollouts):
    found = torch.zeros(ids.shape, device=ids.device)
    for keep in range(1, ids.shape[1]):
        for _ in range(rollouts):
            completed = complete(generator, ids[:, :keep])
            found[:, keep - 1] += cnn_logits(critic, completed).sigmoid() / rollouts
    found[:, -1] = cnn_logits(critic, ids).sigmoid()
    return found


def mle_epoch(generator, tokens, batch_size=64):
    optimiser = torch.optim.Adam(generator.parameters(), 0.01)
    for rows in torch.randperm(len(tokens)).split(batch_size):
        optimiser.zero_grad()
        loss(generator, tokens.take(rows.numpy())).backward()
        torch.nn.utils.clip_grad_norm_(generator.parameters(), 5)
        optimiser.step()


def discriminator_epoch(critic, real, generated, batch_size=64):
    optimiser = torch.optim.Adam(critic.network.parameters(), 1e-4)
    ids = torch.cat([real, generated])
    is_real = (torch.arange(len(ids), device=ids.device) < len(real)).float()
    for rows in torch.randperm(len(ids)).split(batch_size):
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(cnn_logits(critic, ids[rows]), is_real[rows]).backward()
        optimiser.step()


def bleu(text, references, orders):
    weights = [(1 / n,) * n for n in orders]
    return sentence_bleu(references, text, weights, SmoothingFunction().method1) or [0] * len(
        orders
    )
