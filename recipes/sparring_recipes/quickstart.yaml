# A first run: train an LSTM, steer it toward a goal, then evolve its texts.
#
#   sparring run quickstart                  # sentences from Python's own docstrings
#   sparring run quickstart --data FILE      # your own short texts, one per line
#
# Its stages count steps, not epochs, so a larger file takes little longer: give it more with
# stages.pretrain.epochs=10.
#
# Purpose: Start here
# Time: 2 minutes on two cores
# Downloads: nothing

data: docstrings
tokenizer: {use: auto, max_length: 40}
generator: lstm
critics:
  topic: kmeans      # the goal: each text keeps to one of the corpus's topics,
  fluent: fluency    # stays likely under the LSTM as pretraining left it,
  real: cnn          # and passes for real
fitness: {use: sum, weights: {topic: 1.0, fluent: 0.5, real: 0.2}}
stages:
  pretrain: {use: mle, steps: 1200}
  # Without the `kl` penalty, it would learn to write one sentence that pleases them all.
  adversarial: {use: reinforce, steps: 60, rollouts: 0, lr: 4e-4, kl: 2.5}
  evolve:
    use: genetic
    steps: 30
    population: 500
    freeze: [real]
    selection: {use: tournament, size: 1}
    crossover_rate: 0.2
    mutation: [{use: resample, part: span}, resample]
    mutation_rate: 1
    survival: {use: crowding, max_overlap: 0.3, variety: 0.93}
metrics: [perplexity, bleu, self_bleu, distinct, novelty]
evaluation: {samples: 500}    # as many as the population, so that all stages compare
