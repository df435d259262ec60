"""REINFORCE, as in SeqGAN."""

from collections.abc import Mapping

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor

import sparring
from sparring.kit import PolicyGradient, PolicyOptions, mean_fitness, token_rewards

USUAL_RESPONSES = 4


class Reinforce(PolicyGradient):
    """REINFORCE, as in SeqGAN: each token is made likelier in proportion to its reward.

    It raises E[fitness] + entropy * H(G) - kl * KL(G || G as the stage found it), all per text.
    """

    class Options(PolicyOptions):
        rollouts: NonNegativeInt = 4
        """Completions of each prefix that give a token its reward. With 0, one reward per text."""
        baseline: bool = True
        """Subtract the mean reward of the batch's other texts: less noise, and no bias."""
        responses: PositiveInt | None = None
        """With prompts, how many texts of a batch answer each, by default 4. A text's baseline
        comes from the others to its prompt, as in RLOO. With 1, it comes from the whole batch."""
        normalise: bool = False
        """Divide rewards by their spread among those same texts, as in GRPO."""
        entropy: NonNegativeFloat = 0.0
        """The weight of a bonus for variety."""
        kl: NonNegativeFloat = 0.0
        """The weight of a penalty for straying from the generator that the stage began with."""
        mle_steps: NonNegativeInt = 0
        """Maximum-likelihood updates on real texts after each reward update."""

    options: Options
    saved = ("optimiser", "mle_optimiser", "reference")
    under_constant_reward = {"baseline": False}
    """What a sweep's constant-reward control changes."""

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        super().check(options, mix)
        if options.mle_steps:
            mix.require("generators", sparring.Trainable)
            mix.require_texts()
        if options.baseline and not (mix.fitness_varies or options.entropy or options.mle_steps):
            raise sparring.UsageError(
                "would subtract a constant reward's own mean, so its gradient is always zero. "
                "Set baseline=false."
            )

    @classmethod
    def calls_for_a_step(cls, options: Options, batch_size: int, data: sparring.Dataset) -> int:
        length = float(data.encoded("valid").tokens(data.tokenizer).lengths.double().mean())
        return max(int(batch_size * options.rollouts * length / 2), 1)

    def setup(self) -> None:
        super().setup()
        self.mle_optimiser = self.adam()
        self.reference = self.generator.copy() if self.options.kl else None

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        generator, options = self.generator, self.options
        samples, group = self.draw(options.responses or USUAL_RESPONSES, rng.fork("sample"))
        size = len(samples)
        tokens = samples.tokens(generator.tokenizer)
        found, fitness = token_rewards(
            generator, self.judge, samples, tokens, options.rollouts, rng
        )
        figures = mean_fitness(fitness)

        log_probs = generator.log_probs(samples)  # [texts, width], 0 after the end token
        bonuses = -options.entropy * log_probs.detach()
        if self.reference is not None:
            with torch.no_grad():
                drift = log_probs - self.reference.log_probs(samples)
            bonuses -= options.kl * drift
            figures["kl"] = float(drift.sum(1).mean())
        rewards = torch.from_numpy(found).to(log_probs.device) + _from_here_on(bonuses)
        means = rewards.sum(1) / tokens.predicted.sum(1).to(rewards.device)
        if (peers := group if group > 1 else size) > 1:
            means = means.view(-1, peers)  # [prompts, responses]
            if options.baseline:
                rewards = rewards - ((means.sum(1, keepdim=True) - means) / (peers - 1)).view(-1, 1)
            if options.normalise:
                rewards = rewards / (means.std(1).repeat_interleave(peers)[:, None] + 1e-4)
        self.descend(-(rewards.to(log_probs) * log_probs).sum() / size)

        for _ in range(options.mle_steps):
            real = self.stage.data.base.encoded("train").draw(size, rng.numpy)
            loss = generator.base.loss(real, training=True)
            figures["mle_loss"] = sparring.descend(self.mle_optimiser, loss, options.clip)
        return figures


def _from_here_on(values: Tensor) -> Tensor:
    """Each position's sum over itself and those after it: all that its token can affect."""
    return values.flip(1).cumsum(1).flip(1)
