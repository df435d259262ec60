# A pretrained model, tuned on your own short texts: the alternative to `polish`.
#
#   sparring run finetune --data FILE
#   sparring run finetune --data FILE generator.model=NAME
#
# distilgpt2 writes, and SmolLM2 judges. It learns from at most 4,000 texts: give it more with
# stages.pretrain.epochs=1.
#
# Purpose: Better text from your file
# Time: 20 minutes
# Downloads: distilgpt2 and SmolLM2-135M-Instruct

data: docstrings
generator: {use: hf_lm, max_length: 56}
stages:
  pretrain: {use: mle, steps: 250, batch_size: 16}
metrics: [{use: judge, tokens: 15000}, self_bleu, novelty, length]
evaluation: {samples: 1000, temperatures: []}
