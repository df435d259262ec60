# SeqGAN on COCO captions, measured as the Texygen benchmark does.
#
#   sparring run coco-seqgan
#
# Against SeqGAN's settings it has a larger generator, a smaller discriminator that learns less per
# round, 4 rollouts and a baseline. `coco-seqgan-paper` has SeqGAN's.
#
# Purpose: Paper: Hung and Corcoran, on SeqGAN and MaLiGAN
# Time: 6 minutes
# Downloads: the COCO captions

data:
  use: file
  path: coco-captions/image_coco.txt
  url: https://raw.githubusercontent.com/geek-ai/Texygen/3104e22ac75f3cc2070da2bf5e2da6d2bef149ad/data/image_coco.txt
  sha256: 2c0fd1f0f43aac6a9dc3926a535516ccf395de535e15ac1fd17cd569420736f5
  test:
    path: coco-captions/test_coco.txt
    url: https://raw.githubusercontent.com/geek-ai/Texygen/3104e22ac75f3cc2070da2bf5e2da6d2bef149ad/data/testdata/test_coco.txt
    sha256: 72e25c9fb4d2cd43182ac602c92f6ffc377762147f9709572943b0b09174bcae
tokenizer: {use: word, max_length: 40}
generator: lstm
critics:
  real: {use: cnn, filters: [[1, 64], [2, 64], [3, 64], [4, 64], [5, 64]], pretrain_rounds: 40}
stages:
  pretrain: {use: mle, epochs: 10}
  adversarial: {use: reinforce, steps: 200, rollouts: 4, evaluate_every: 50}
metrics: [perplexity, bleu, self_bleu, distinct, novelty]
evaluation: {samples: 10000, temperatures: [0.7, 0.8, 0.85, 0.9, 0.95, 1.0, 1.1]}
