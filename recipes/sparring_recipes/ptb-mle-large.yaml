# A larger LSTM on Penn Treebank sentences, trained for longer: the best perplexity here.
#
#   sparring run ptb-mle-large
#
# `ptb-mle` is the short form.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: 1 hour
# Downloads: the Penn Treebank

extends: ptb-mle
generator: {embedding: 256, hidden: 512, dropout: 0.3}
stages:
  pretrain: {epochs: 13, lr: 4e-3, weight_decay: 0.15}
metrics: [{use: perplexity, per_sentence: true}]
evaluation: {samples: 200, temperatures: []}
