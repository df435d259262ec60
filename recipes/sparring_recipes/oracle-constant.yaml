# The control for `oracle-seqgan`: the same updates, with a reward of 1 and no discriminator.
#
#   sparring run oracle-constant --from runs/oracle-mle-1:pretrain
#
# It takes under a minute beyond the pretraining. The paper has no such run.

extends: oracle-seqgan
critics: {real: null}
fitness: constant
stages:
  adversarial: {rollouts: 0}
