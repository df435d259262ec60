# MaLiGAN on the Penn Treebank with all that Hung and Corcoran state.
#
#   sparring run ptb-maligan-paper --from runs/ptb-mle-paper-1:pretrain
#
# It takes many hours on two cores. Where the paper is silent, it has SeqGAN's schedule.
# `ptb-maligan` is the short form.

extends: ptb-mle-paper
critics:
  real:
    use: rnn
    embedding: 300
    vectors:
      path: glove/glove.42B.300d.zip
      url: https://nlp.stanford.edu/data/wordvecs/glove.42B.300d.zip
    dropout: 0.4
    lr: 1e-4
    round_size: 10000
    epochs: 3
    pretrain_rounds: 50
    rounds: 5
stages:
  adversarial: {use: maligan, steps: 200, evaluate_every: 10}
