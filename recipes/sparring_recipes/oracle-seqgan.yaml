# SeqGAN on the synthetic language.
#
#   sparring run oracle-seqgan
#   sparring run oracle-seqgan --from runs/oracle-mle-1:pretrain
#
# Against `oracle-seqgan-paper`, the discriminator has 192 filters for 1,720 and is pretrained far
# less, and there are 60 rounds for 200, batches of 32 for 64, and 4 rollouts for 16.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: 12 minutes, 10 of them pretraining
# Downloads: nothing

extends: oracle-mle
critics:
  real:
    use: cnn
    embedding: 32
    filters: [[1, 32], [2, 64], [3, 64], [4, 32]]
    l2: 0.2
    lr: 1e-3
    round_size: 1000
    pretrain_rounds: 100
stages:
  adversarial:
    {use: reinforce, steps: 60, batch_size: 32, rollouts: 4, baseline: false, lr: 0.01, evaluate_every: 10}
