# A first run: train an LSTM, sharpen it against a CNN, then evolve its texts.
#
#   sparring run quickstart                  # sentences from Python's own docstrings
#   sparring run quickstart --data FILE      # your own short texts, one per line
#
# It takes under 2 minutes on one core. Its stages count steps, not epochs, so a larger file takes
# little longer: give it more with stages.pretrain.epochs=10.

data: docstrings
tokenizer: {use: auto, max_length: 40}
generator: lstm
critics:
  real: cnn
  topic: kmeans
fitness: {use: sum, weights: {real: 1.0, topic: 0.2}}
stages:
  pretrain: {use: mle, steps: 1200}
  adversarial: {use: reinforce, steps: 40, rollouts: 2}
  evolve: {use: genetic, steps: 15, population: 500, freeze: [real]}
metrics: [perplexity, bleu, self_bleu, distinct, novelty]
evaluation: {samples: 500}    # as many as the population, so that all stages compare
