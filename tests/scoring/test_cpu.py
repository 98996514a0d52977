import platform
import subprocess
import sys

import pytest
import torch

from fairray.scoring import cpu
from fairray.scoring.scorer import PlainScorer, scorer_for
from fairray.scoring.tree import Span
from tests import tiny

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")


@pytest.fixture
def always_onednn(monkeypatch):
    monkeypatch.setattr(cpu, "onednn_is_faster", lambda: True)
    monkeypatch.setattr(cpu, "LEAST_PRODUCTS", 1)


@pytest.mark.parametrize("rows", [(5,), (2, 7)])
@pytest.mark.parametrize(("inner", "outer"), [(24, 8), (8, 24)])
@pytest.mark.parametrize("trained", [(True, True), (True, False), (False, True)])
def test_a_product_and_its_gradients_equal_torchs(always_onednn, rows, inner, outer, trained):
    torch.manual_seed(0)
    inputs = torch.randn(*rows, 2 * inner)[..., ::2].requires_grad_(trained[0])
    weight = torch.randn(outer, inner, requires_grad=trained[1])
    leaves, weights = [x for x in (inputs, weight) if x.requires_grad], torch.randn(*rows, outer)

    ours, expected = cpu.linear(inputs, weight), inputs @ weight.T
    assert "OneDnn" in type(ours.grad_fn).__name__
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad(y, leaves, weights) for y in (ours, expected)))


def test_other_precisions_and_empty_inputs_are_left_to_torch(always_onednn):
    weight = torch.ones(3, 4, requires_grad=True)
    for outputs in (
        cpu.linear(torch.ones(2, 4, dtype=torch.bfloat16), weight.bfloat16()),
        cpu.linear(torch.ones(0, 4), weight),
    ):
        assert "OneDnn" not in type(outputs.grad_fn).__name__ and (outputs == 4).all()


def test_a_tuned_model_has_the_same_scores_and_gradients(request):
    model = tiny.with_lora(tiny.model())
    spans = [Span((1, 2, 3), (4, 5)), Span((1, 2, 3), (6,)), Span((7,), (8, 9))]
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    expected = PlainScorer(model)(spans)

    request.getfixturevalue("always_onednn")
    ours = scorer_for(cpu.tuned_for_cpu(model))(spans)
    torch.testing.assert_close(ours, expected, atol=1e-4, rtol=1e-4)
    gradients = (torch.autograd.grad(each.sum(), trained) for each in (ours, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_a_layer_keeps_its_bias(always_onednn):
    layer, inputs = torch.nn.Linear(4, 3), torch.ones(2, 4)
    expected = layer(inputs)
    torch.testing.assert_close(cpu.tuned_for_cpu(layer)(inputs), expected)


def test_weights_are_packed_up_to_a_limit_and_follow_a_change_once_unpacked(
    always_onednn, monkeypatch
):
    layers = torch.nn.Sequential(*(torch.nn.Linear(256, 256) for _ in range(3)))
    layers, inputs = layers.requires_grad_(False), torch.ones(2, 256)
    expected = layers(inputs)
    monkeypatch.setattr(cpu, "MOST_PACKED_BYTES", 2 * layers[0].weight.nbytes)

    cpu.pack_weights(cpu.tuned_for_cpu(layers))
    assert [hasattr(layer, "packed_weight") for layer in layers] == [True, True, False]
    torch.testing.assert_close(layers(inputs), expected)

    cpu.unpack_weights(layers)
    layers[0].weight.zero_()
    torch.testing.assert_close(layers[0](inputs), layers[0].bias.expand(2, -1))


PASSES = """
import resource, threading, torch
from fairray.scoring.cpu import tuned_for_cpu

def passes():
    for _ in range(4):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        held = [torch.ones(2**20) for _ in range(40)]
        del held
    print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)

passes()
tuned_for_cpu(torch.nn.Identity())
passes()
threading.Thread(target=passes).start()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators are left alone")
def test_later_passes_reuse_the_memory_of_earlier_ones(monkeypatch):
    monkeypatch.delenv("THP_MEM_ALLOC_ENABLE", raising=False)  # it changes what a page is
    printed = subprocess.check_output([sys.executable, "-c", PASSES], text=True)
    _, *faults = map(int, printed.split())
    assert len(faults) == 2 and max(faults) < 4000, printed  # a pass touches 40,960 pages
