# Teach an LSTM to write molecules, then steer it toward drug-like ones with REINVENT.
#
#   sparring run smiles-qed
#
# It takes about a minute on one core.

data: nci
tokenizer: {use: smiles, max_length: 60, too_long: drop}
generator: {use: lstm, embedding: 48, hidden: 160, dropout: 0.1}
critics:
  qed: qed
stages:
  pretrain: {use: mle, steps: 700, lr: 0.01}
  adversarial: {use: reinvent, steps: 100}
