# Steer distilgpt2 toward positive text, by an SST-2 classifier's reward under a KL penalty.
#
#   sparring run steer-sentiment
#
# The `pretrain` stage trains nothing: it measures the model as published. Figures come from prompts
# that training never sees.
#
# Purpose: Steer toward a reward
# Time: 9 minutes
# Downloads: distilgpt2, gpt2 and distilbert's SST-2 classifier

data: docstrings    # only to give the critic's scores a scale
generator:
  use: hf_lm
  model: distilbert/distilgpt2
  min_length: 25    # with prompts of at most 5 tokens, at least 20 are written
  max_length: 25
  prompts:
    [The movie was, The restaurant is, My neighbour has, The meeting turned out, This book was,
     The hotel room is, Our trip has, The new manager turned out, The weather today was,
     The first episode is, His speech has, The train journey turned out,
     The software update was, Her latest album is, The service has, The city centre turned out,
     The second half was, The ending is, That conversation has, The food turned out,
     The game last night was, My first week is, The report has, The main character turned out,
     The school was, The camera is, The concert has, The waiting room turned out, The plan was,
     The interview is, The village has, This product turned out]
  held_out_prompts:
    [The play was, The museum is, My landlord has, The lecture was, This phone is,
     The flight turned out, The new teacher, The festival was, Their house is, The sequel has,
     The hospital was, Her presentation, The coffee here is, The last chapter, Our weekend was,
     The team has, The documentary is, The bus ride was, His new job is, The exhibition]
critics:
  positive:
    use: hf_classifier
    model: distilbert/distilbert-base-uncased-finetuned-sst-2-english
    label: positive
stages:
  pretrain: {use: mle, steps: 0}
  adversarial: {use: reinforce, steps: 50, batch_size: 32, rollouts: 0, kl: 0.015, lr: 7e-5, clip: 1}
metrics: [{use: lm_perplexity, model: openai-community/gpt2}, distinct, length]
evaluation: {samples: 500, temperatures: []}
