# The FNet autoencoder, at a size for two cores. It copies a seed text, and predicts nothing.
#
#   sparring run fnet-autoencoder
#   sparring sample runs/fnet-autoencoder-1 --temperature 0 --prompt "A seed text."
#
# Against `fnet-autoencoder-paper`: the transform is orthonormal, the decoder sees the whole seed,
# stories are read in pieces of 40 tokens for 148, digits and punctuation are kept, heads are of 16
# for 128, there is one table of token vectors for three, and there is no dropout.
#
# Purpose: Paper: Mandal and Mahto, on FNet
# Time: 15 minutes
# Downloads: 5,000 C4 news stories

data:
  use: file
  path: c4-realnewslike/c4-validation.00000-of-00001.json.gz
  url: https://huggingface.co/datasets/allenai/c4/resolve/main/realnewslike/c4-validation.00000-of-00001.json.gz
  rows: 5000
  valid: 0.03
  test: 0.03
tokenizer: {use: word, lowercase: true, vocab_size: 10000, max_length: 40, too_long: divide}
generator:
  use: fnet_autoencoder
  orthonormal: true
  whole_seed: true
  watch:
    - The government said on Monday that it would raise taxes next year.
    - Shares fell sharply after the company reported a loss.
stages:
  pretrain: {use: mle, epochs: 1, batch_size: 32, lr: 3e-3, evaluate_every: 500}
metrics: [reconstruction_accuracy, novelty]
evaluation: {samples: 200}
