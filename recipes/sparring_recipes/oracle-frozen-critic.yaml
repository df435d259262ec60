# SeqGAN against a discriminator that has stopped learning: Hung and Corcoran's Figure 4.
#
#   sparring run oracle-frozen-critic --from runs/oracle-mle-1:pretrain
#
# It has the small discriminator and 4 rollouts of `oracle-seqgan`, and 400 rounds for the paper's
# 800. `oracle-frozen-critic-paper` has the full settings.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: 13 minutes, 10 of them pretraining
# Downloads: nothing

extends: oracle-seqgan
stages:
  adversarial: {steps: 400, freeze: [real], evaluate_every: 40}
