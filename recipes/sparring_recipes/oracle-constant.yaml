# The control for `oracle-seqgan`: the same updates, with a reward of 1 and no discriminator.
#
#   sparring run oracle-constant --from runs/oracle-mle-1:pretrain
#
# The paper has no such run.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: 11 minutes, 10 of them pretraining
# Downloads: nothing

extends: oracle-seqgan
critics: {real: null}
fitness: constant
stages:
  adversarial: {rollouts: 0}
