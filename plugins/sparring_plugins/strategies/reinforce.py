"""REINFORCE, as in SeqGAN."""

from collections.abc import Mapping

import torch
from pydantic import NonNegativeInt

import sparring
from sparring_plugins.strategies.policy import PolicyGradient, PolicyOptions, mean_fitness
from sparring_plugins.strategies.rollouts import token_rewards


class Reinforce(PolicyGradient):
    """REINFORCE, as in SeqGAN: each token is made likelier in proportion to its reward."""

    class Options(PolicyOptions):
        rollouts: NonNegativeInt = 4
        """Completions of each prefix that give a token its reward. With 0, one reward per text."""
        baseline: bool = True
        """Subtract the mean reward of the batch's other texts: less noise, and no bias."""

    options: Options

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        generator, options = self.generator, self.options
        samples = generator.sample(self.stage.batch_size, rng.fork("sample"))
        tokens = samples.tokens(generator.tokenizer)
        found, fitness = token_rewards(
            generator, self.judge, samples, tokens, options.rollouts, rng
        )
        log_probs = generator.log_probs(samples)  # [texts, width], 0 after the end token
        rewards = torch.from_numpy(found).to(log_probs.device)
        if options.baseline and len(samples) > 1:
            means = rewards.sum(1) / tokens.predicted.sum(1)
            rewards = rewards - ((means.sum() - means) / (len(samples) - 1))[:, None]
        self.descend(-(rewards.to(log_probs) * log_probs).sum() / len(samples))
        return mean_fitness(fitness)
