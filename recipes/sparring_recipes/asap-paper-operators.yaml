# The control for `asap-genetic`: its grader, lengths and budget, with Kavi's operators.
#
#   sparring sweep asap-genetic asap-paper-operators --seeds 3 --controls --out sweeps/asap
#   sparring run asap-paper-operators
#
# Purpose: Paper: Kavi, on evolving essays
# Time: 1 minute
# Downloads: nothing; ASAP comes from Kaggle by hand

extends: asap-genetic
stages:
  evolve:
    selection: proportional
    crossover: [sentences]
    crossover_rate: 1
    mutation: [{use: partner_word, rate: 0.1}]
    mutation_rate: 1
    survival: {use: generational, elites: 0}
