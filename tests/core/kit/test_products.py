import pytest
import torch
from torch.nn import functional as F

from sparring.kit import products


@pytest.mark.skipif(
    not hasattr(torch.ops.mkldnn, "_linear_pointwise"), reason="torch has no oneDNN"
)
@pytest.mark.parametrize("onednn", [False, True])
@pytest.mark.parametrize("rows", [1, 37, 300])
def test_each_route_equals_the_plain_product_on_any_processor(onednn, rows, monkeypatch):
    monkeypatch.setattr(products, "_ONEDNN", onednn)
    monkeypatch.setattr(products, "_LEAST_ONEDNN_WORK", 0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in [(rows, 2, 9), (21, 9), 21]]
    assert products._worth_onednn(*inputs[:2]) == onednn
    found, plain = products.linear(*inputs), F.linear(*inputs)
    torch.testing.assert_close(found, plain)
    gradients = [torch.autograd.grad(each.square().mean(), inputs) for each in (found, plain)]
    torch.testing.assert_close(*gradients)
