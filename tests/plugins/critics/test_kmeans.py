import numpy as np
import pytest

import sparring
from sparring_plugins.critics.kmeans import KMeans
from sparring_plugins.tokenizers.word import Word
from toys import CPU, dataset_of

TEXTS = ["wheat barley oats", "barley oats rye", "oats rye wheat", "猫和狗", "狗和鸟", "鸟和猫"]


def fitted(texts=TEXTS, **options):
    critic = KMeans(KMeans.Options(**options), None, CPU)
    critic.fit(dataset_of(texts, Word()), sparring.Stream(0))
    return critic


@pytest.mark.parametrize("closeness", ["cosine", "inverse_distance"])
def test_one_topic_beats_two_and_unknown_words_are_unscorable(closeness):
    critic = KMeans(KMeans.Options(closeness=closeness), None, CPU)
    critic.load_state_dict(fitted(clusters=2).state_dict())
    grain, animals, mixed, *rest = critic.score(
        sparring.Samples(["Wheat, rye.", "猫狗", "rye 猫", "zzz", ""])
    )
    assert min(grain, animals) > mixed
    assert rest == [None, None]


def test_the_distance_is_euclidean():
    critic = fitted(clusters=2, closeness="inverse_distance")
    distance = np.linalg.norm(critic.vectors(["oats"]).toarray() - critic.centres, axis=1).min()
    assert critic.score(sparring.Samples(["oats"])) == [pytest.approx(1 / distance)]


def test_fewer_texts_than_clusters():
    critic = fitted(TEXTS[:2], closeness="inverse_distance")
    assert np.isfinite(critic.score(sparring.Samples(TEXTS[:2]))).all()
