seed: 0
device: cpu
data:
  use: file
  path: animals.csv
  url: null
  sha256: null
  source: null
  text: text
  label: words
  group: null
  only_group: null
  split: null
  valid: null
  test: null
  split_seed: 0
  format: null
  rows: null
  encoding: null
tokenizer:
  use: word
  vocab_size: 10000
  max_length: 14
  too_long: cut
  lowercase: false
  letters_only: false
generator:
  use: lstm
  embedding: 6
  hidden: 8
  layers: 1
  dropout: 0.3
  tied: true
  init_std: null
  vectors: null
  data: null
  tokenizer: null
  sentences: null
  group: null
fitness:
  use: sum
  weights: {}
  scale: real
metrics:
- use: bleu
  orders:
  - 2
  - 3
  - 4
- use: distinct
  orders:
  - 1
  - 2
- use: novelty
- use: perplexity
  per_sentence: false
- use: self_bleu
  orders:
  - 2
  - 3
  - 4
evaluation:
  samples: 6
  temperatures: []
observers:
- use: report
  enabled: true
  nearest: true
- use: alarms
  enabled: true
  texts: 4
critics:
  real:
    use: cnn
    pretrain_rounds: 2
    rounds: 1
    round_size: 24
    embedding: 4
    dropout: 0.25
    l2: 0.0
    lr: 0.002
    batch_size: 64
    epochs: 1
    vectors: null
    filters:
    - - 1
      - 4
    - - 3
      - 4
    data: null
    tokenizer: null
    held_out: false
    on_error: stop
  topic:
    use: kmeans
    clusters: 3
    closeness: cosine
    features: 50000
    skip_stop_words: true
    data: null
    tokenizer: null
    held_out: false
    on_error: stop
  grade:
    use: tfidf
    calibrate: true
    max_label: null
    features: 20
    length: true
    data: null
    tokenizer: null
    held_out: false
    on_error: stop
stages:
  pretrain:
    use: mle
    lr: 0.03
    decay: linear
    weight_decay: 0.1
    clip: 1.0
    keep: best
    patience: 5
    steps: null
    epochs: 12
    critic_calls: null
    batch_size: 32
    evaluate_every: null
    fitness: null
    freeze: []
    after: null
  adversarial:
    use: reinforce
    lr: 0.01
    clip: 5.0
    rollouts: 2
    baseline: true
    entropy: 0.0
    kl: 0.0
    mle_steps: 0
    steps: 4
    epochs: null
    critic_calls: null
    batch_size: 8
    evaluate_every: null
    fitness: null
    freeze: []
    after: null
  evolve:
    use: genetic
    min_length: null
    max_length: null
    copies: true
    source: generator
    population: 6
    target: null
    selection:
      use: tournament
      size: 3
    crossover:
    - use: sentences
    - use: splice
    mutation:
    - use: resample
      part: null
    survival: null
    crossover_rate: 0.5
    mutation_rate: 0.5
    restart: false
    control: null
    steps: 2
    epochs: null
    critic_calls: null
    batch_size: 64
    evaluate_every: null
    fitness: null
    freeze: []
    after: null
