# MaLiGAN on the Penn Treebank, against a bidirectional LSTM.
#
#   sparring run ptb-maligan --from runs/ptb-mle-1:pretrain
#
# It shares the departures of `ptb-mle` from the paper. `ptb-maligan-paper` has the paper's
# settings.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: 6 minutes beyond the pretraining of ptb-mle
# Downloads: the Penn Treebank

extends: ptb-mle
critics:
  real: {use: rnn, dropout: 0.4, pretrain_rounds: 60, round_size: 256}
stages:
  adversarial: {use: maligan, steps: 200, evaluate_every: 50}
