# The other control: the MLE model of the lowest validation loss, at several temperatures.
#
#   sparring run oracle-temperature
#
# The paper has no such run.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: 1 minute
# Downloads: nothing

extends: oracle-mle
stages:
  pretrain: {keep: best, evaluate_every: null}
evaluation:
  temperatures: [0.5, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0, 1.1]
