# Kavi's genetic text generation, as the paper has it.
#
#   sparring run asap-genetic-paper
#   sparring run asap-genetic-paper --data FILE data.text=COLUMN data.label=COLUMN
#
# The paper does not give the population, the generations, the clusters or the essays' length (its
# figure shows 11 sentences). It pools eight prompts whose scores have different ranges, so this
# grader mostly learns which prompt a text answers. `asap-genetic` grades each prompt alone.
#
# Purpose: Paper: Kavi, on evolving essays
# Time: many hours, or use a GPU
# Downloads: XLNet; ASAP comes from Kaggle by hand

data:
  use: file
  path: asap-aes/training_set_rel3.tsv
  source: https://www.kaggle.com/c/asap-aes/data
  encoding: cp1252
  text: [essay, text]
  label: domain1_score
tokenizer: {use: whitespace, vocab_size: null}
generator: {use: markov, order: 2, discount: 0.001, sentences: 11}
critics:
  grade: {use: xlnet, head: likeliest, max_label: 50, calibrate: false}
  topic: {use: kmeans, clusters: 8, closeness: inverse_distance}
fitness: {use: sum, scale: none}
stages:
  evolve:
    use: genetic
    population: 100
    steps: 50
    target: 51
    selection: {use: proportional, whole: true}
    crossover: [sentences]
    crossover_rate: 1
    mutation: [{use: partner_word, rate: 0.1}]
    mutation_rate: 1
    survival: {use: generational, elites: 0}
metrics: [length, self_bleu, distinct, novelty]
