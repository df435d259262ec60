"""REINVENT's augmented likelihood (Olivecrona and others, 2017)."""

import torch

import sparring


class Reinvent(sparring.Strategy):
    """Moves each text's log-likelihood toward that of the prior plus sigma times its fitness."""

    class Options(sparring.Options):
        sigma: float = 20.0
        """How many nats a fitness of 1 is worth."""
        lr: float = 1e-3
        """Adam's learning rate."""

    needs = (sparring.Policy,)
    saved = ("optimiser", "prior")

    def setup(self) -> None:
        self.optimiser = torch.optim.Adam(self.generator.parameters(), self.options.lr)
        self.prior = self.generator.copy()

    def step(self, rng: sparring.Stream) -> dict[str, float]:
        samples = self.generator.sample(self.stage.batch_size, rng)
        fitness = torch.from_numpy(self.judge(samples, rng).value).nan_to_num(neginf=0.0)
        agent = self.generator.log_probs(samples).sum(1)
        with torch.no_grad():
            wanted = self.prior.log_probs(samples).sum(1) + self.options.sigma * fitness.to(agent)
        loss = sparring.descend(self.optimiser, (wanted - agent).square().mean(), clip=5.0)
        return {"fitness": float(fitness.mean()), "loss": loss}
