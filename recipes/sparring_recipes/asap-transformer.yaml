# `asap-genetic`, with a transformer grader as a second opinion that the search cannot see.
#
#   sparring run asap-transformer
#
# It takes about 20 minutes on one core, nearly all of it reading the essays with a frozen
# all-MiniLM-L6-v2. The `saved` critic can then reuse that grader in other runs.

extends: asap-genetic
critics:
  second_opinion:
    use: hf_classifier
    model: sentence-transformers/all-MiniLM-L6-v2
    role: grader
    window: 256
    held_out: true
