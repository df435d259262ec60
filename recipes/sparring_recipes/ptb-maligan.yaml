# MaLiGAN on the Penn Treebank, against a bidirectional LSTM.
#
#   sparring run ptb-maligan --from runs/ptb-mle-1:pretrain
#
# It takes about 6 minutes on one core beyond the pretraining of `ptb-mle`, whose departures from
# the paper it shares. `ptb-maligan-paper` has the paper's settings.

extends: ptb-mle
critics:
  real: {use: rnn, dropout: 0.4, pretrain_rounds: 60, round_size: 256}
stages:
  adversarial: {use: maligan, steps: 200, evaluate_every: 50}
