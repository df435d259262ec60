# Replies to what was last said: MLE, then MaLiGAN against a critic of prompt and reply.
#
#   sparring run dialogue
#   sparring run dialogue --data FILE data.prompt=COLUMN data.text=COLUMN
#   sparring sweep dialogue --seeds 3 --controls --out sweeps/dialogue
#   sparring sample RUN --prompt "Do you like football?"
#
# Put any of Topical-Chat's files of conversations in data/topical-chat/. A chat file with
# `messages` needs no column named.
#
# Purpose: Steer toward a reward
# Time: 15 minutes
# Downloads: nothing; Topical-Chat comes from GitHub by hand

data:
  use: file
  path: topical-chat/*.json*
  source: https://github.com/alexa/Topical-Chat/tree/master/conversations
  turns: [turns, messages, content]
  valid: 0.05
  test: 0.05
tokenizer: {use: word, lowercase: true, vocab_size: 6000, max_length: 32}
generator: lstm
critics:
  real: {use: cnn, embedding: 48, filters: [[1, 128], [2, 64], [3, 64]], pretrain_rounds: 120}
stages:
  pretrain: {use: mle, epochs: 6}
  adversarial: {use: maligan, steps: 100}
metrics: [perplexity, bleu, self_bleu, novelty, length]
evaluation: {temperatures: [0.8, 0.9, 1.0]}
