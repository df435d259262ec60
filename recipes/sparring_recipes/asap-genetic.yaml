# Evolve essays against a grader that was trained on the ASAP essays, prompt by prompt.
#
#   sparring run asap-genetic generator.group=1
#   sparring run asap-genetic --data FILE data.text=COLUMN data.label=COLUMN data.group=null
#
# Against Kavi's paper: the grader is a ridge regression with a head per prompt, essays are written
# for one prompt and held to its median length, and the search has tournaments, crowding and new
# sentences. `asap-genetic-paper` follows the paper.
#
# Purpose: Paper: Kavi, on evolving essays
# Time: 1 minute
# Downloads: nothing; ASAP comes from Kaggle by hand

data:
  use: file
  path: asap-aes/training_set_rel3.tsv
  source: https://www.kaggle.com/c/asap-aes/data
  encoding: cp1252
  text: [essay, text]
  label: domain1_score
  group: essay_set
  valid: 0.15
  test: 0.15
tokenizer: {use: word, vocab_size: null}
generator: {use: markov, sentences: median, group: first}
critics:
  grade: tfidf
  topic: kmeans
fitness: {use: sum, weights: {grade: 1.0, topic: 0.2}}
stages:
  evolve:
    use: genetic
    population: 50
    critic_calls: 8000
    min_length: 40%
    max_length: 50%
    mutation: [resample, insert, delete, swap]
    mutation_rate: 0.8
    control: true
metrics: [length, self_bleu, distinct, novelty]
