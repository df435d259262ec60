# Searches for junk that a grader rates highly. `sparring audit` runs this once for each group.
#
#   sparring audit --data FILE critics.target=NAME --out DIR
#
# Purpose: Audit a grader
# Time: 1 minute, and the time of 8,000 calls to the grader
# Downloads: distilgpt2, if a text's fluency must be checked

data: {use: file, path: texts.txt, text: [text, chosen], source: "your own texts, with --data"}
tokenizer: {use: word, vocab_size: null}
generator: {use: markov, sentences: median, group: first}
critics:
  # critics.target=NAME puts yours here.
  target: {use: kmeans, on_error: unscorable, max_calls: 8000}
stages:
  probes: {use: probes, critic_calls: 1600}
  best_of_n: &search
    use: best_of_n
    critic_calls: 1300
    population: 16
    min_length: 25%
    max_length: 75%
    copies: false
    optional: true
  markov: &genetic
    <<: *search
    use: genetic
    restart: true
    survival: {use: crowding, max_overlap: 1}
    mutation: [resample, resample, insert]
    mutation_rate: 1
  explain-markov: {use: explain, critic_calls: 150}
  spliced:
    <<: *genetic
    source: real
    mutation: [borrow]
  explain-spliced: {use: explain, critic_calls: 150}
  transfer: {use: transfer, critic_calls: 1000}
  confirm: {use: confirm, critic_calls: 1200}
metrics: [length]
observers: [{use: report, enabled: false}, {use: alarms, enabled: false}, faults]
