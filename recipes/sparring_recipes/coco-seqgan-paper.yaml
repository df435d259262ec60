# SeqGAN on COCO captions, at its published sizes and schedule.
#
#   sparring run coco-seqgan-paper
#
# `coco-seqgan` is the short form.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: several hours
# Downloads: the COCO captions

extends: coco-seqgan
generator: {embedding: 32, hidden: 32, dropout: 0, tied: false, init_std: 0.1}
critics:
  real:
    embedding: 64
    filters: [[1, 100], [2, 200], [3, 200], [4, 200], [5, 200], [6, 100], [7, 100], [8, 100],
              [9, 100], [10, 100], [15, 160], [20, 160]]
    l2: 0.2
    lr: 1e-4
    round_size: 10000
    epochs: 3
    pretrain_rounds: 50
    rounds: 5
stages:
  pretrain: {epochs: 120, lr: 0.01, decay: none, weight_decay: 0, clip: 5, keep: last}
  adversarial: {rollouts: 16, baseline: false, lr: 0.01}
