# Markov texts evolve against a CNN that learns to spot them, and a KMeans topic critic, by Pareto.
#
#   sparring run coevolve
#   sparring run coevolve --data FILE
#
# Purpose: Evolve texts
# Time: 1 minute
# Downloads: nothing

data: docstrings
tokenizer: {use: auto, max_length: 40}
generator: markov
critics:
  real: cnn
  topic: kmeans
  second_opinion: {use: rnn, held_out: true, rounds: 0}
fitness: pareto
stages:
  pretrain: mle
  evolve: {use: genetic, steps: 40, population: 300, copies: false}
evaluation: {samples: 300}
