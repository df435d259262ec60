# MaLiGAN on the synthetic language.
#
#   sparring run oracle-maligan
#   sparring run oracle-maligan --from runs/oracle-mle-1:pretrain
#
# It has 150 rounds, and the small discriminator of `oracle-seqgan`; `oracle-maligan-paper` has the
# published one. The paper gives no value for the baseline b, and this takes one over the batch
# size.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: 12 minutes, 10 of them pretraining
# Downloads: nothing

extends: oracle-seqgan
stages:
  adversarial: {use: maligan, steps: 150, batch_size: 64, lr: 0.01, evaluate_every: 25}
