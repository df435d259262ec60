import pytest
import torch
from torch.nn import functional as F

from sparring.kit import SoftmaxSampler, dropout, mean_cross_entropy, target_log_probs
from toys import assert_frequencies

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("outputs", "temperature"), [(1, 1), (7, 1), (128, 2), (301, 0.5), (301, 1e-9)]
)
def test_the_sampler_draws_from_the_softmax(outputs, temperature, device):
    torch.manual_seed(0)
    features, weight, bias = (
        torch.randn(shape, device=device) for shape in [(2, 3), (outputs, 3), outputs]
    )
    bias[1::5] = -1e4
    drawn = SoftmaxSampler(weight, bias + 300, temperature)(
        features.repeat(50_000, 1), torch.Generator(device)
    )
    expected = (F.linear(features, weight, bias) / temperature).softmax(1).cpu()
    for row in range(2):
        assert_frequencies(drawn[row::2].tolist(), range(outputs), expected[row])
    assert not (drawn % 5 == 1).any()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("rows", "width", "outputs"), [(1, 1, 2), (37, 5, 11), (701, 32, 5000)])
def test_the_fused_loss_equals_the_plain_one(rows, width, outputs, device):
    torch.manual_seed(0)
    shapes = [(rows, width), (outputs, width), outputs]
    inputs = [torch.randn(shape, device=device, requires_grad=True) for shape in shapes]
    targets = torch.randint(outputs, (rows,), device=device)
    plain = F.cross_entropy(F.linear(*inputs), targets)
    expected = torch.autograd.grad(3 * plain, inputs)
    for loss in (mean_cross_entropy(*inputs, targets), -target_log_probs(*inputs, targets).mean()):
        torch.testing.assert_close(loss, plain)
        torch.testing.assert_close(
            torch.autograd.grad(3 * loss, inputs), expected, atol=1e-6, rtol=1e-4
        )


def test_dropout_drops_its_share_everywhere_and_keeps_the_mean():
    torch.manual_seed(0)
    x = dropout(torch.ones(50_001, 4), 0.3, training=True)
    assert (x == 0).float().mean(0).tolist() == pytest.approx([0.3] * 4, abs=0.01)
    assert x.unique().tolist() == pytest.approx([0, 1 / 0.7], abs=1e-4)
