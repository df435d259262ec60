"""A recipe's parts, built as the engine builds them but with no run folder."""

from sparring.ensemble import Ensemble
from sparring.interfaces.strategy import Stage
from sparring.judge import Judge
from sparring.recipes.layers import assemble
from sparring.recipes.recipe import resolve
from sparring.registry import Registry
from sparring.streams import Stream


class Setting:
    def __init__(self, recipe, overrides=(), plugins=()):
        registry = Registry(plugins)
        self.recipe = resolve(assemble(recipe, registry, overrides), registry)
        self.ensemble = Ensemble(self.recipe)
        self.ensemble.fit_generator()
        self.ensemble.fit_critics(lambda task: None)
        self.data, self.generator = self.ensemble.data, self.ensemble.generator
        self.tokenizer = self.data.tokenizer
        self.critics = {name: seat.critic for name, seat in self.ensemble.seats.items()}

    def judge(self):
        return Judge(self.ensemble.seats, self.recipe.settings.fitness.build())

    def strategy(self, name, steps):
        plan = next(each for each in self.recipe.stages if each.name == name)
        stage = Stage(
            name,
            self.generator,
            self.judge(),
            self.data,
            None,
            Stream(name),
            plan.settings.batch_size,
            steps,
        )
        return plan.strategy.build(stage)
