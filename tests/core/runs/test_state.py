import numpy as np
import pytest
import torch

import sparring
from sparring.runs.state import decode, encode


def test_state_comes_back_with_its_types():
    tied = torch.arange(6.0).view(2, 3)
    plain = {
        "pair": (1, None),
        "by number": {3: "x"},
        "like a tag": {"$tensor": "y"},
        "worst": -np.inf,
    }
    found = decode(*encode(plain | {"tensors": [tied, tied.T], "array": np.eye(2)}))
    assert [each.tolist() for each in found.pop("tensors")] == [tied.tolist(), tied.T.tolist()]
    assert found.pop("array").dtype == np.float64
    assert found == plain


def test_what_would_need_a_pickle_is_named():
    with pytest.raises(sparring.RunError, match=r"model\.words, a set"):
        encode({"model": {"words": {"a"}}})


def test_a_tensor_comes_back_on_the_runs_device_unless_it_was_kept_off_it():
    elsewhere, state = torch.device("meta"), {"weights": torch.ones(2)}
    assert decode(*encode(state), elsewhere)["weights"].device == elsewhere
    assert decode(*encode(state, elsewhere), elsewhere)["weights"].device.type == "cpu"
