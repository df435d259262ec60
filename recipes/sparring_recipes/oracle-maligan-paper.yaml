# MaLiGAN on the synthetic language, as Hung and Corcoran's Algorithm 1 has it.
#
#   sparring run oracle-maligan-paper --from runs/oracle-seqgan-paper-1:discriminator
#
# It takes a few minutes beyond the pretraining that it shares with `oracle-seqgan-paper`.
# `oracle-maligan` is the short form.

extends: oracle-seqgan-paper
stages:
  adversarial: {use: maligan, lr: 0.01}
