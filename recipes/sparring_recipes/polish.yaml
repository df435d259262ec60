# A small, fast generator of your own short texts, improved by a pretrained model's opinion of them.
#
#   sparring run polish --data FILE
#   sparring sample RUN --guided 5       # the teacher picks each text from five
#
# distilgpt2 teaches, and SmolLM2, which takes no part, judges. The generator needs neither
# afterwards.
#
# Purpose: Better text from your file
# Time: 18 minutes on two cores for 40,000 sentences of news, less for captions
# Downloads: distilgpt2 and SmolLM2-135M-Instruct

data: docstrings
tokenizer: {use: auto, max_length: 40}
generator: lstm
critics:
  teacher: teacher
stages:
  pretrain: {use: mle, epochs: 10, steps: 2000}    # whichever comes first
  polish: {use: coach, batch_size: 32}
metrics: [perplexity, {use: judge, tokens: 15000}, bleu, self_bleu, novelty, length]
evaluation: {samples: 1000, temperatures: [0.8, 0.9, 1.0]}
