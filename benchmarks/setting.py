"""A recipe's parts, built as the engine builds them but with no run folder."""

from sparring.interfaces.strategy import Stage
from sparring.interfaces.streams import Stream
from sparring.recipes.layers import assemble
from sparring.recipes.recipe import resolve
from sparring.recipes.registry import Registry
from sparring.scoring.judge import StageJudge
from sparring.training.loading import Corpora, Loader
from sparring.training.models import Models


class Setting:
    def __init__(self, recipe, overrides=(), plugins=()):
        registry = Registry(plugins)
        self.recipe = resolve(assemble(recipe, registry, overrides), registry)
        self.models = Models(Loader(Corpora(self.recipe)))
        self.models.fit_generator()
        self.models.fit_critics(lambda task: None)
        self.data, self.generator = self.models.data, self.models.generator
        self.tokenizer = self.data.tokenizer
        self.critics = {name: scorer.critic for name, scorer in self.models.scorers.items()}

    def judge(self):
        return StageJudge(self.models.scorers, self.recipe.settings.fitness.build())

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
