# Hung and Corcoran's Figure 4 at the published sizes: 800 rounds against a frozen discriminator.
#
#   sparring run oracle-frozen-critic-paper --from runs/oracle-seqgan-paper-1:discriminator
#
# It takes about an hour on one core beyond the pretraining that it shares with
# `oracle-seqgan-paper`. `oracle-frozen-critic` is the short form.

extends: oracle-seqgan-paper
stages:
  adversarial: {steps: 800, freeze: [real], evaluate_every: 50}
