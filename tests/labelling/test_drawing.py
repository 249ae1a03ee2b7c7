import numpy as np
import pandas as pd
import pytest

from offenseval.labelling.drawing import across_bands, band, least_sure
from offenseval_features.exceptions import InputError


def chunks(averages, size=700):
    posts = pd.DataFrame({"text": map(str, averages), "average": averages})
    return [posts[start : start + size] for start in range(0, len(posts), size)]


def test_bands_get_equal_shares_of_a_skewed_file():
    drawn = across_bands(chunks(np.random.default_rng(0).random(5000) ** 3), 100)
    assert np.histogram(drawn["average"], 10, (0, 1))[0].tolist() == [10] * 10
    assert sorted(band(drawn.head(10))) == list(range(10))
    assert abs(np.corrcoef(np.arange(100) % 10, drawn["average"])[0, 1]) < 0.3


def test_what_a_thin_band_lacks_goes_to_the_others():
    drawn = across_bands(chunks([0.05] * 900 + [0.3] * 900 + [1.0] * 2), 30)
    assert drawn["average"].value_counts().to_dict() == {0.05: 14, 0.3: 14, 1.0: 2}


def test_the_seed_alone_decides_the_draw():
    averages = np.linspace(0, 1, 2000)
    first = across_bands(chunks(averages), 20, seed=1).index.tolist()
    assert across_bands(chunks(averages, 90), 20, seed=1).index.tolist() == first
    assert across_bands(chunks(averages), 20, seed=2).index.tolist() != first


def test_task_c_is_banded_by_its_likeliest_class():
    posts = pd.DataFrame({"average_IND": [0.7, 0.1], "average_GRP": [0.2, 0.45]})
    assert band(posts).tolist() == [7, 4]


def test_bands_need_confidences():
    with pytest.raises(InputError, match="no confidences"):
        across_bands([pd.DataFrame({"text": ["a"]})], 1)


def test_the_least_sure_posts_come_first():
    class Model:
        def predict_proba(self, texts):
            return np.array([[1 - float(text), float(text)] for text in texts])

    drawn = least_sure(chunks([0.9, 0.45, 0.1, 0.7, 0.52, 0.0], size=2), 3, Model())
    assert drawn["average"].tolist() == [0.52, 0.45, 0.7]
