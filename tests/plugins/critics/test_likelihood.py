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
    totals, counts = reader(["", *TEXTS])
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
