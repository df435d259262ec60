# Hung and Corcoran's Figure 4 at the published sizes: 800 rounds against a frozen discriminator.
#
#   sparring run oracle-frozen-critic-paper --from runs/oracle-seqgan-paper-1:discriminator
#
# `oracle-frozen-critic` is the short form.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: 1 hour beyond the pretraining of oracle-seqgan-paper
# Downloads: nothing

extends: oracle-seqgan-paper
stages:
  adversarial: {steps: 800, freeze: [real], evaluate_every: 50}
