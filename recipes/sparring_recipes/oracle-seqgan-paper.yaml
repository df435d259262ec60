# SeqGAN on the synthetic language, as Hung and Corcoran's Algorithm 1 has it.
#
#   sparring run oracle-seqgan-paper
#
# The 1,720-filter discriminator is pretrained until it is 99% accurate on training texts, as in
# their Figure 3, and then gets five minibatches between the generator's steps. docs/seqgan.md has
# the overrides for Yu's far longer schedule. `oracle-seqgan` is the short form.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: 1 hour
# Downloads: nothing

extends: oracle-mle
critics:
  real:
    use: cnn
    embedding: 64
    filters: [[1, 100], [2, 200], [3, 200], [4, 200], [5, 200], [6, 100], [7, 100], [8, 100],
              [9, 100], [10, 100], [15, 160], [20, 160]]
    dropout: 0.25
    l2: 0.2
    lr: 1e-4
    round_size: 160    # with as many generated texts, five minibatches of 64
    pretrain_rounds: 0
stages:
  discriminator: {use: discriminate, until: 0.99, steps: 9400, evaluate_every: 500}
  adversarial: {use: reinforce, steps: 200, rollouts: 16, baseline: false, lr: 0.01, evaluate_every: 10}
