# MaLiGAN on the Penn Treebank with all that Hung and Corcoran state.
#
#   sparring run ptb-maligan-paper --from runs/ptb-mle-paper-1:pretrain
#
# Its pretraining takes several hours on two cores. As in their Algorithm 1, the discriminator is
# then pretrained too, and gets five minibatches between the generator's steps. docs/seqgan.md has
# the overrides for Yu's far longer schedule.
# `ptb-maligan` is the short form.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: several hours
# Downloads: the Penn Treebank and 1.9 GB of GloVe vectors

extends: ptb-mle-paper
critics:
  real:
    use: rnn
    embedding: 300
    vectors:
      path: glove/glove.42B.300d.zip
      url: https://nlp.stanford.edu/data/wordvecs/glove.42B.300d.zip
    dropout: 0.4
    round_size: 160    # with as many generated texts, five minibatches of 64
    pretrain_rounds: 0
stages:
  discriminator: {use: discriminate, until: 0.99, steps: 1500, evaluate_every: 250}
  adversarial: {use: maligan, steps: 200, evaluate_every: 50}
