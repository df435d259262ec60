# MaLiGAN on the synthetic language, as Hung and Corcoran's Algorithm 1 has it.
#
#   sparring run oracle-maligan-paper --from runs/oracle-seqgan-paper-1:discriminator
#
# `oracle-maligan` is the short form.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: a few minutes beyond the pretraining of oracle-seqgan-paper
# Downloads: nothing

extends: oracle-seqgan-paper
stages:
  adversarial: {use: maligan, lr: 0.01}
