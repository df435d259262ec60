# Maximum likelihood on SeqGAN's synthetic language, as in Hung and Corcoran's Figure 2.
#
#   sparring run oracle-mle
#   sparring run oracle-mle data.weights=oracle.npz    # the published oracle: see docs/seqgan.md
#
# It has the paper's settings. The oracle is drawn from `data.seed`, and figures from different
# oracles cannot be compared.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: 10 minutes
# Downloads: nothing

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
