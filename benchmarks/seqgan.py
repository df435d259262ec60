"""The work of adversarial training at SeqGAN's published sizes, beside the textbook version."""

from benchmarks import textbook
from benchmarks.clock import header, row, seconds
from benchmarks.setting import Setting
from sparring import Dataset, Evidence, Stream
from sparring.kit import token_rewards
from sparring_plugins.metrics.bleu import Bleu, SelfBleu

ORDERS = [2, 3, 4, 5]


def published_sizes(*overrides):
    """Untrained networks of the paper's recipe: what they have learned does not change the work."""
    return Setting("oracle-seqgan-paper", overrides)


def rewards(setting, rollouts):
    batch = setting.generator.sample(64, Stream(0))
    tokens = batch.tokens(setting.tokenizer)
    token_rewards(setting.generator, setting.judge(), batch, tokens, rollouts, Stream(1))


def mle_epoch(setting):
    """An epoch of the strategy itself. Like the textbook's, it has no validation pass."""
    strategy = setting.strategy("pretrain", steps=None)
    strategy.validate = lambda: 0.0
    for step in range(strategy.batches):
        strategy.stage.step = step
        strategy.step(Stream(0))


def bleu(setting, samples, *metrics):
    """Measure against the training texts from scratch, the table of n-grams included."""
    data = Dataset(setting.data.source, setting.data.corpus, setting.tokenizer)
    for metric in metrics:
        evidence = Evidence(samples, setting.generator, data, "train", 1.0, Stream(0))
        metric(metric.Options(orders=ORDERS)).measure(evidence)


def report():
    setting = published_sizes()
    generator, critic, rng = setting.generator, setting.critics["real"], Stream(0)
    real, generated = setting.data.rewritten("train"), setting.data.source.model.sample(10_000, rng)
    real_tokens = real.tokens(setting.tokenizer).to(generator.device)
    fakes = generator.sample(10_000, rng)
    fake_ids = fakes.tokens(setting.tokenizer).ids
    references, few = [text.split() for text in real.texts], generated.take(range(200))
    works = {
        "Sample 10,000 sequences": (
            lambda: generator.sample(10_000, rng).texts,
            lambda: textbook.sample(generator, 10_000),
        ),
        "Rewards for a batch of 64, 16 rollouts": (
            lambda: rewards(setting, 16),
            lambda: textbook.rewards(generator, critic, fake_ids[:64], 16),
        ),
        "One discriminator epoch, 20,000 sequences": (
            lambda: critic.learn(real, fakes, rng),
            lambda: textbook.discriminator_epoch(critic, real_tokens.ids, fake_ids),
        ),
        "One MLE epoch, 10,000 sequences": (
            lambda: mle_epoch(setting),
            lambda: textbook.mle_epoch(generator, real_tokens),
        ),
        "BLEU-2 to 5 of 200 texts against 10,000": (
            lambda: bleu(setting, few, Bleu),
            lambda: [textbook.bleu(text.split(), references, ORDERS) for text in few.texts],
        ),
    }
    header("Work", "sparring", "Textbook", "Ratio")
    for name, (ours, plain) in works.items():
        fast, slow = seconds(ours), seconds(plain, repeats=1)
        row(name, f"{fast:.2f} s", f"{slow:.1f} s", f"{slow / fast:.1f}")
    both = seconds(lambda: bleu(setting, generated, Bleu, SelfBleu))
    row("BLEU and self-BLEU of 10,000 against 10,000", f"{both:.2f} s", "", "")
