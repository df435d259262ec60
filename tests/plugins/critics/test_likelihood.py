import pytest
import torch
import transformers

import sparring
from sparring_plugins.critics.reader import Reader
from toys import CPU, sentences

TEXTS = [*sentences(20), "owl", " ".join(sentences(3))]


def test_the_reader_agrees_with_the_models_own_loss(models):
    reader = Reader(str(models / "gpt2"), CPU)
    reader.load()
    totals, counts = reader(sparring.Samples(["", *TEXTS]))
    model = transformers.AutoModelForCausalLM.from_pretrained(models / "gpt2")
    tokenizer = transformers.AutoTokenizer.from_pretrained(models / "gpt2")
    assert (totals[0], counts[0]) == (0, 0)
    for text, total, count in zip(TEXTS, totals[1:], counts[1:], strict=True):
        ids = torch.tensor([[tokenizer.eos_token_id, *tokenizer(text)["input_ids"]]])
        assert total / count == pytest.approx(-model(ids, labels=ids).loss.item(), rel=1e-4)


def test_fluency_stays_with_the_generator_that_pretraining_left(recipe):
    stages = {"pretrain": recipe["stages"]["pretrain"], "learn": {"use": "replay", "steps": 2}}
    run = sparring.run(recipe | {"critics": {"f": "fluency"}, "stages": stages})
    texts = ["The owl sleeps.", "sleeps The. owl", "The zebra sleeps."]
    before, after = ([e["scores"]["f"] for e in run.score(texts, stage=name)] for name in stages)
    assert before == after
    assert before[0] > max(before[1:])


def test_a_teacher_spots_an_untrained_generator_and_scores_alike_when_loaded(recipe, models):
    critics = {"t": {"use": "teacher", "model": str(models / "gpt2")}}
    stages = {"s": {"use": "mle", "steps": 0}, "search": {"use": "genetic", "steps": 1}}
    run = sparring.run(recipe | {"critics": critics, "stages": stages})
    assert run.summary["stages"]["s"]["metrics"]["accuracy/t"] > 0.7
    best = run.best(3)
    again = sparring.load(run.path).score([each["text"] for each in best])
    assert [e["fitness"] for e in again] == pytest.approx([e["fitness"] for e in best], rel=1e-4)


@pytest.fixture
def teacher(recipe, models):
    critics = {"t": {"use": "teacher", "model": str(models / "gpt2")}}
    stages = {"pretrain": {"use": "mle", "steps": 30, "lr": 0.03}}
    run = sparring.run(recipe | {"critics": critics, "stages": stages})
    part = run.export_critic("t")
    critic = sparring.rebuild("critics", part, run.registry, CPU)
    critic.load_state_dict(part["model"]["critic"])
    return critic


def test_advice_gives_a_distribution_that_begins_and_ends_texts_as_the_generator_does(teacher):
    generator = teacher.generator
    samples = generator.sample(20, sparring.Stream(0))
    advice = teacher.advice(samples, samples.tokens(generator.tokenizer))
    masses = (generator.next_tokens(samples).detach() + advice).exp().sum(1)
    assert masses.tolist() == pytest.approx([1] * len(masses), abs=1e-4)
    assert advice[:, generator.tokenizer.end].abs().max() == 0 < advice.abs().max()
    assert advice[0].abs().max() == 0


def test_the_model_is_asked_about_each_token_after_the_text_before_it(teacher, models):
    tokenizer, adviser = teacher.generator.tokenizer, teacher.adviser
    tokens = (texts := sparring.Samples(["The fox.", "The owl sleeps."])).tokens(tokenizer)
    found = adviser._predictions(texts, tokens)[1][int(tokens.predicted[0].sum()) + 2]
    model = transformers.AutoModelForCausalLM.from_pretrained(models / "gpt2")
    theirs = transformers.AutoTokenizer.from_pretrained(models / "gpt2")
    logits = model(torch.tensor([[theirs.eos_token_id, *theirs.encode(" The owl")]])).logits[0, -1]
    words = [each for each in tokenizer.vocabulary if each.isalpha()]
    expected = logits[[theirs.encode(f" {word}")[0] for word in words]].detach()
    gaps = found[[tokenizer.encode(word)[0] for word in words]] - expected
    assert gaps.std() < 0.05 * expected.std()


def test_no_length_has_an_edge_among_the_teachers_best_scores(teacher):
    samples = teacher.generator.sample(3000, sparring.Stream(1))
    lengths = samples.tokens(teacher.generator.tokenizer).steps.double().view(-1, 5)
    best = teacher.logits(samples).view(-1, 5).argmax(1, keepdim=True)
    assert float(lengths.gather(1, best).mean()) == pytest.approx(float(lengths.mean()), rel=0.15)
