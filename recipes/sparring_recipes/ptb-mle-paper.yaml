# The Penn Treebank baseline with all that Hung and Corcoran state: GloVe 42B and 150 epochs.
#
#   sparring run ptb-mle-paper
#
# It downloads 1.9 GB of vectors, and takes several hours on two cores. `ptb-mle` is the short form.

extends: ptb-mle
generator:
  embedding: 300
  vectors:
    path: glove/glove.42B.300d.zip
    url: https://nlp.stanford.edu/data/wordvecs/glove.42B.300d.zip
stages:
  pretrain: {epochs: 150, keep: last}
