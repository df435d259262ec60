data: oracle
generator: {use: lstm, embedding: 32, hidden: 32, dropout: 0, tied: false, init_std: 0.1}
stages:
  pretrain:
    use: mle
    epochs: 150
    lr: 0.01
    decay: none
    weight_decay: 0
    clip: 5
    keep: last
    evaluate_every: 785    # five epochs
metrics: [oracle_nll, perplexity]
evaluation: {samples: 5000}
