# SeqGAN on the synthetic language, at the published sizes and schedule.
#
#   sparring run oracle-seqgan-paper
#
# Its 3,150 discriminator epochs would take 11 hours on two cores. `oracle-seqgan` is the short
# form.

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
    round_size: 10000
    epochs: 3
    pretrain_rounds: 50
    rounds: 5
stages:
  adversarial: {use: reinforce, steps: 200, rollouts: 16, baseline: false, lr: 0.01, evaluate_every: 5}
