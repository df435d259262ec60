import pytest
import torch

import sparring


@pytest.mark.parametrize("clip", [None, 1.0])
def test_a_finite_loss_with_a_nan_gradient_changes_no_weight(clip):
    weight = torch.zeros(2, requires_grad=True)
    with pytest.raises(sparring.RunError, match="finite"):
        sparring.descend(torch.optim.Adam([weight]), weight.square().sum().sqrt(), clip)
    assert weight.tolist() == [0, 0]
