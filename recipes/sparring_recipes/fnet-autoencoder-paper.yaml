# Mandal and Mahto's FNet autoencoder: 4,977,808 parameters, a million C4 news stories, 50 epochs.
#
#   sparring run fnet-autoencoder-paper
#
# `fnet-autoencoder` is the short form.
#
# Purpose: Paper: Mandal and Mahto, on FNet
# Time: 25 hours on a GPU, in the paper
# Downloads: 38 of C4 realnewslike's 512 shards

data:
  use: file
  path: c4-realnewslike/c4-train.*-of-00512.json.gz
  url: https://huggingface.co/datasets/allenai/c4/resolve/main/realnewslike/c4-train.*-of-00512.json.gz
  shards: 38
  rows: 1000000
  valid: 0.1
  test: 0.1
# With the start, end and unknown tokens, that is 10,000 ids and 150 positions.
tokenizer:
  {use: word, lowercase: true, letters_only: true, vocab_size: 9997, max_length: 148, too_long: truncate}
generator:
  use: fnet_autoencoder
  axes: both    # as the paper's code has it; its text says `sequence`
  head_size: 128
  dropout: 0.5
  tied: false
  watch:
    - The government said on Monday that it would raise taxes next year.
    - Shares fell sharply after the company reported a loss.
stages:
  pretrain: {use: mle, epochs: 50, lr: 1e-3, decay: none, weight_decay: 0, clip: null, keep: last}
metrics: [reconstruction_accuracy, novelty]
evaluation: {samples: 100}
