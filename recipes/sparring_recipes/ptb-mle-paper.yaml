# The Penn Treebank baseline with all that Hung and Corcoran state: GloVe 42B and 150 epochs.
#
#   sparring run ptb-mle-paper
#
# `ptb-mle` is the short form.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: several hours
# Downloads: the Penn Treebank and 1.9 GB of GloVe vectors

extends: ptb-mle
generator:
  embedding: 300
  vectors:
    path: glove/glove.42B.300d.zip
    url: https://nlp.stanford.edu/data/wordvecs/glove.42B.300d.zip
stages:
  pretrain: {epochs: 150, keep: last}
