"""Builds small transformers models with their tokenizers, in folders as they are published."""

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from toys import sentences

WORDS = sorted({word.strip(".,") for text in sentences(300) for word in text.split()})


def build(folder):
    torch.manual_seed(0)
    pieces = [
        "<unk>",
        "<s>",
        "</s>",
        "<cls>",
        "<sep>",
        "<pad>",
        "<mask>",
        "<eod>",
        "<eop>",
        ".",
        ",",
        "▁",
    ]
    tokenizer = transformers.XLNetTokenizer(
        vocab=[(p, -1.0) for p in pieces + [f"▁{w}" for w in WORDS]]
    )
    sizes = {"d_model": 32, "n_layer": 1, "n_head": 2, "d_inner": 32, "dropout": 0.0}
    config = transformers.XLNetConfig(vocab_size=len(tokenizer), initializer_range=0.1, **sizes)
    _save(folder / "xlnet", tokenizer, transformers.XLNetModel(config))

    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        ".",
        ",",
        *sorted({w.lower() for w in WORDS}),
    ]
    tokenizer = transformers.BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)})
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 16,
    }
    for name, labels in (
        ("bert", ["sad", "glad"]),
        ("reward", ["reward"]),
        ("topics", ["a", "b", "c"]),
    ):
        config = transformers.BertConfig(
            vocab_size=len(pieces),
            max_position_embeddings=24,
            initializer_range=0.5,
            id2label=dict(enumerate(labels)),
            **sizes,
        )
        _save(folder / name, tokenizer, transformers.BertForSequenceClassification(config))

    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator(
        sentences(300), vocab_size=360, special_tokens=["<|end|>"], show_progress=False
    )
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=trained._tokenizer, eos_token="<|end|>"
    )
    sizes = {
        "n_embd": 16,
        "n_layer": 1,
        "n_head": 2,
        "n_positions": 600,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    config = transformers.GPT2Config(vocab_size=len(tokenizer), initializer_range=0.3, **sizes)
    _save(folder / "gpt2", tokenizer, transformers.GPT2LMHeadModel(config))
    tokenizer.add_special_tokens({"additional_special_tokens": ["<|turn|>"]})
    tokenizer.chat_template = (
        "{% for m in messages %}<|turn|>{{ m.role }}\n{{ m.content }}{{ eos_token }}{% endfor %}"
        "{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
    )
    config = transformers.GPT2Config(vocab_size=len(tokenizer), initializer_range=0.3, **sizes)
    _save(folder / "chat", tokenizer, transformers.GPT2LMHeadModel(config))
    config.num_labels = 1
    _save(folder / "chat-reward", tokenizer, transformers.GPT2ForSequenceClassification(config))
    return folder


def _save(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
