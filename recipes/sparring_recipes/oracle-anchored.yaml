# An attempt to pass the temperature curve: REINFORCE held near the best MLE model.
#
#   sparring run oracle-anchored --from runs/oracle-temperature-1:pretrain
#
# No paper has this recipe: it starts from the lowest validation loss, and adds a baseline, a KL
# penalty and interleaved MLE to `oracle-seqgan`.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: 4 minutes
# Downloads: nothing

extends: oracle-seqgan
stages:
  pretrain: {keep: best, evaluate_every: null}
  adversarial:
    {steps: 150, batch_size: 64, baseline: true, lr: 0.001, kl: 0.02, mle_steps: 1, evaluate_every: 50}
evaluation:
  temperatures: [0.6, 0.7, 0.8, 0.9, 1.0]
