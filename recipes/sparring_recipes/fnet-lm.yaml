# A true left-to-right language model with causal Fourier mixing, on the Penn Treebank.
#
#   sparring run fnet-lm
#   sparring run fnet-lm generator.mixing=triangle
#
# The FNet paper has no language model: its transform lets every position see the next token.
#
# Purpose: Paper: Mandal and Mahto, on FNet
# Time: 4 minutes
# Downloads: the Penn Treebank

extends: ptb-mle
generator: fnet
stages:
  pretrain: {epochs: 3, batch_size: 32}
evaluation: {samples: 1000, temperatures: []}
