# Evolution and gradients in turn: search for fitter texts, teach them to the generator, repeat.
#
#   sparring run evolve-distill
#   sparring run evolve-distill --data FILE
#
# The discriminator keeps learning throughout.
#
# Purpose: Evolve texts
# Time: 2 minutes
# Downloads: nothing

extends: quickstart
critics: {fluent: null}
fitness: {use: sum, weights: {real: 1.0, topic: 0.2}}
stages:
  adversarial: null
  evolve: null
  loop:
    repeat: 3
    stages:
      evolve: {use: genetic, steps: 8, population: 500}
      distill: {use: distill, steps: 20}
