# SeqGAN against a discriminator that has stopped learning: Hung and Corcoran's Figure 4.
#
#   sparring run oracle-frozen-critic --from runs/oracle-mle-1:pretrain
#
# It takes about 13 minutes on one core, 10 of them pretraining. It has the small discriminator and
# 4 rollouts of `oracle-seqgan`, and 400 rounds for the paper's 800. `oracle-frozen-critic-paper`
# has the full settings.

extends: oracle-seqgan
stages:
  adversarial: {steps: 400, freeze: [real], evaluate_every: 40}
