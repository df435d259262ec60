# The FNet GAN that Mandal and Mahto planned: an FNet generator against an FNet discriminator.
#
#   sparring run fnet-gan
#
# Purpose: Paper: Mandal and Mahto, on FNet
# Time: 5 minutes
# Downloads: 5,000 C4 news stories

extends: fnet-vae
generator: fnet
critics:
  real: {use: fnet, pretrain_rounds: 40}
stages:
  pretrain: {epochs: 1}
  adversarial: {use: reinforce, steps: 60, batch_size: 32, rollouts: 2, evaluate_every: 20}
metrics: [perplexity, bleu, self_bleu, distinct, novelty]
