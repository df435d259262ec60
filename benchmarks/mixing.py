"""One training step of the `fnet` language model, by how it mixes positions."""

import torch

import sparring
from benchmarks.clock import header, row, seconds
from sparring_plugins.generators.fnet import FNet
from sparring_plugins.tokenizers.ids import Ids

TEXTS, VOCABULARY = 8, 1000
MIXINGS = ("sliding", "triangle", "attention")


def step(mixing, length):
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    tokenizer = Ids(Ids.Options(vocab_size=VOCABULARY, length=length))
    generator = FNet(FNet.Options(mixing=mixing), tokenizer, device)
    optimiser = torch.optim.AdamW(generator.parameters(), fused=True)
    rows = torch.randint(VOCABULARY, (TEXTS, length)).tolist()
    batch = sparring.Samples(tokens=sparring.Tokens.of(tokenizer, rows))
    return seconds(lambda: sparring.descend(optimiser, generator.loss(batch, training=True), 1), 9)


def report():
    header(f"A training step of {TEXTS} texts, by length", *MIXINGS)
    for length in (150, 512, 2048):
        row(f"{length:,}", *(f"{1000 * step(mixing, length):.0f} ms" for mixing in MIXINGS))
