# MaLiGAN on the synthetic language, at SeqGAN's published sizes and schedule.
#
#   sparring run oracle-maligan-paper
#
# Its 3,150 discriminator epochs would take 11 hours on two cores. `oracle-maligan` is the short
# form.

extends: oracle-seqgan-paper
stages:
  adversarial: {use: maligan, lr: 0.01}
