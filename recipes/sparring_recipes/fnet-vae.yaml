# The FNet VAE that Mandal and Mahto planned, on sentences of news.
#
#   sparring run fnet-vae
#   sparring interpolate runs/fnet-vae-1 "Shares rose sharply." "The talks will go on next week."
#
# Purpose: Paper: Mandal and Mahto, on FNet
# Time: 6 minutes
# Downloads: 5,000 C4 news stories

data:
  use: file
  path: c4-realnewslike/c4-validation.00000-of-00001.json.gz
  url: https://huggingface.co/datasets/allenai/c4/resolve/main/realnewslike/c4-validation.00000-of-00001.json.gz
  rows: 5000
  valid: 0.03
  test: 0.03
tokenizer: {use: word, lowercase: true, vocab_size: 8000, max_length: 30, too_long: drop}
generator: {use: fnet_vae, sentences: 1}
stages:
  pretrain: {use: mle, epochs: 2, batch_size: 32}
metrics: [elbo, bleu, self_bleu, distinct, novelty]
