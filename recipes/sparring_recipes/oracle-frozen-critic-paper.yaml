# Hung and Corcoran's Figure 4 at the published sizes: 800 rounds against a frozen discriminator.
#
#   sparring run oracle-frozen-critic-paper
#
# It takes a little over an hour on two cores. `oracle-frozen-critic` is the short form.

extends: oracle-seqgan-paper
stages:
  adversarial: {steps: 800, freeze: [real], evaluate_every: 20}
