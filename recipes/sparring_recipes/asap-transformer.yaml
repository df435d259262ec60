# `asap-genetic`, with a transformer grader as a second opinion that the search cannot see.
#
#   sparring run asap-transformer
#
# Nearly all of the time goes on reading the essays. The `saved` critic can then reuse that grader
# in other runs.
#
# Purpose: Paper: Kavi, on evolving essays
# Time: 20 minutes
# Downloads: all-MiniLM-L6-v2; ASAP comes from Kaggle by hand

extends: asap-genetic
critics:
  second_opinion:
    use: hf_classifier
    model: sentence-transformers/all-MiniLM-L6-v2
    role: grader
    window: 256
    held_out: true
