import math
import random
from pathlib import Path

import pytest
import torch

import sparring
from benchmarks.setting import Setting
from sparring_plugins.generators.fnet import FNet
from sparring_plugins.generators.fnet_autoencoder import FNetAutoencoder
from sparring_plugins.generators.fnet_vae import FNetVae
from sparring_plugins.nn.blocks import Attention
from sparring_plugins.nn.fourier import Fourier, SlidingFourier, TriangularFourier
from toys import CPU, assert_frequencies, enumerable

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
MIXERS = {
    "sliding": lambda: SlidingFourier(32),
    "triangle": lambda: TriangularFourier(400),
    "attention": lambda: Attention(32, 2, 4),
}


def test_the_papers_autoencoder_has_its_number_of_parameters():
    spec = sparring.check("fnet-autoencoder-paper", read=False).generator
    tokenizer = spec.tokenizer.build()
    tokenizer.load_state_dict({"vocabulary": list(map(str, range(tokenizer.options.vocab_size)))})
    assert sum(each.numel() for each in spec.choice.build(tokenizer, CPU).parameters()) == 4_977_808


def test_the_transforms_are_their_matrices():
    x, places = torch.randn(2, 300, 6), torch.arange(300).double()

    def waves(size, count):
        return torch.exp(-2j * math.pi * places[:count, None] * places[:count] / size)

    def close(found, expected):
        torch.testing.assert_close(found, expected.float(), atol=1e-3, rtol=1e-3)

    close(Fourier("sequence")(x), waves(300, 300).real @ x.double())
    close(Fourier("both")(x), (waves(300, 300) @ x.cdouble() @ waves(6, 6)).real)
    triangle = waves(400, 300).real.tril() @ x.double() / (places[:, None] + 1).sqrt()
    close(TriangularFourier(400)(x), triangle)  # by chirps
    close(TriangularFourier(400)(x[:, :50]), triangle[:, :50])  # by the matrix


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("length", [1, 20, 300])
@pytest.mark.parametrize("name", MIXERS)
def test_a_step_at_a_time_equals_all_at_once(name, length, device):
    mixer, x, state, steps = (
        MIXERS[name]().to(device),
        torch.randn(2, length, 32, device=device),
        None,
        [],
    )
    for position in range(length):
        output, state = mixer.advance(x[:, position], state)
        steps.append(output)
    torch.testing.assert_close(torch.stack(steps, 1), mixer(x), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("mixing", MIXERS)
def test_no_later_token_changes_an_earlier_prediction(mixing):
    tokenizer = enumerable("markov")[0].tokenizer
    tokenizer.max_length = 300
    generator = FNet(FNet.Options(embedding=32, mixing=mixing), tokenizer, CPU)
    start = ["a", "b", "b"] * 10
    texts = [" ".join(start + ending) for ending in ([], ["a"] * 250, ["b"] * 260)]
    found = [generator.log_probs(sparring.Samples([text]))[0, :30] for text in texts]
    torch.testing.assert_close(found[1:], found[:1] * 2, atol=1e-4, rtol=0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", [FNet, FNetVae, FNetAutoencoder])
def test_cached_decoding_draws_from_the_scored_distribution(kind, device):
    markov, data, every = enumerable("markov")
    generator, rng = (
        kind(kind.Options(embedding=8, feed_forward=8), markov.tokenizer, torch.device(device)),
        sparring.Stream(0),
    )
    generator.fit(data, rng)
    with torch.no_grad():
        for weight in generator.parameters():
            weight.normal_(0, 0.5)
    first = generator.sample(1, rng)
    every.context = None if first.context is None else first.context.expand(15, -1)
    drawn = generator.complete(first, [0] * 5000, [0] * 5000, rng)
    assert_frequencies(
        drawn.texts, every.texts, generator.log_probs(every).sum(1).exp().detach().cpu()
    )


def on_random_tokens(generator, steps):
    chance = random.Random(0)
    Path("random.txt").write_text(
        "\n".join(" ".join(chance.choices("abcdefgh", k=8)) for _ in range(4000))
    )
    stages = {"pretrain": {"use": "mle", "steps": steps, "lr": 0.01, "keep": "last"}}
    recipe = {
        "tokenizer": {"max_length": 8},
        "generator": {"embedding": 32, "feed_forward": 32} | generator,
        "stages": stages,
    }
    return sparring.run(recipe, ["evaluation.samples=20"], data="random.txt")


@pytest.mark.parametrize("mixing", ["sliding", "triangle"])
def test_the_language_model_stays_at_chance_on_random_tokens(mixing):
    metrics = on_random_tokens({"use": "fnet", "mixing": mixing}, 300).summary["stages"][
        "pretrain"
    ]["metrics"]
    assert metrics["nll"] == pytest.approx(math.log(8) * 8 / 9, abs=0.03)  # the end is certain


def test_the_autoencoder_copies_random_tokens_and_claims_no_perplexity(cli):
    seed = "h a g b f c e d"
    run = on_random_tokens({"use": "fnet_autoencoder", "heads": 4, "watch": [seed]}, 700)
    metrics = run.summary["stages"]["pretrain"]["metrics"]
    assert metrics["reconstruction_accuracy"] > 0.8
    assert not any("perplexity" in key or "nll" in key for key in metrics)
    exhibits = run.records("exhibits")
    assert [each["epoch"] for each in exhibits] == list(range(1, 15))
    assert (
        cli("sample", run.path, "--prompt", seed, "--temperature", 0, "-n", 2).stdout.splitlines()
        == [exhibits[-1]["text"]] * 2
    )
    assert exhibits[-1]["text"] != exhibits[0]["text"]
    with pytest.raises(sparring.UsageError, match="has no log_likelihood"):
        sparring.check(run.path / "recipe.yaml", ["metrics=[perplexity]"])


def test_seed_texts_are_never_a_discriminators_real_texts(recipe, tiny_parts):
    setting = Setting(
        recipe,
        {"generator": {"use": "fnet_autoencoder", **tiny_parts["generators"]["fnet_autoencoder"]}},
    )
    seeds = set(map(setting.tokenizer.decode, setting.generator.pool.tolist()))
    real = set(setting.models.real("real").rewritten("train").texts)
    assert len(seeds) > 15
    assert not seeds & real
    assert seeds | real == set(setting.data.whole("train").texts)


def test_the_vae_uses_its_latent_and_a_collapse_shows(recipe, cli):
    def trained(**options):
        generator = {
            "use": "fnet_vae",
            "embedding": 32,
            "feed_forward": 32,
            "layers": 1,
            "latent": 6,
            **options,
        }
        stages = {
            "pretrain": {"use": "mle", "steps": 300, "batch_size": 32, "lr": 0.01, "keep": "last"}
        }
        return sparring.run(recipe | {"generator": generator, "critics": {}, "stages": stages})

    used, collapsed = trained(free_nats=1.5), trained(free_nats=0, warm_up=0)
    good, bad = (run.summary["stages"]["pretrain"]["metrics"] for run in (used, collapsed))
    assert good["kl"] > 4 and good["latent_gain"] > 5 and good["active_units"] >= 4
    assert bad["kl"] < 1 and bad["latent_gain"] < 2
    assert (
        len(set(used.sample(30, temperature=0, seed=0)))
        > 15
        > len(set(collapsed.sample(30, temperature=0, seed=0)))
    )
    line = cli(
        "interpolate", used.path, "The cat sleeps.", "One old owl hides near the river.", "-n", 5
    ).stdout.splitlines()
    assert len(line) == 5
    assert len(line[0]) < len(line[-1])


@pytest.mark.parametrize("name", ["fnet", "fnet_vae", "fnet_autoencoder"])
def test_each_starts_from_given_vectors(name, recipe):
    Path("v.txt").write_text("cat 1 2 3 4\ndog 2 4 6 8\n")
    setting = Setting(recipe, {"generator": {"use": name, "embedding": 4, "vectors": "v.txt"}})
    cat, dog = setting.generator.output_layer()[0][setting.tokenizer.encode("cat dog")]
    torch.testing.assert_close(dog / cat[0], torch.tensor([2.0, 4, 6, 8]))


def test_an_autoencoder_that_sees_its_whole_seed_copies_any_length(recipe):
    generator = {
        "use": "fnet_autoencoder",
        "embedding": 32,
        "orthonormal": True,
        "whole_seed": True,
    }
    stage = {"use": "mle", "epochs": 25, "batch_size": 16, "lr": 0.005}
    run = sparring.run(recipe | {"generator": generator, "critics": {}, "stages": {"learn": stage}})
    for seed in ("A cat runs.", "One old zebra hides in the barn."):
        assert run.sample(1, prompt=seed, temperature=0) == [seed]
    (long,) = run.sample(1, prompt="The red owl sings by the gate. " * 8, temperature=0)
    assert len(long.split()) > 2 * 14
