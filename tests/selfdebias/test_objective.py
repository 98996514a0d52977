import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fairray.selfdebias.objective import literal_log_jain, log_jain, preference_loss


def gradient(function, values):
    margins = torch.tensor(values, dtype=torch.float64, requires_grad=True)
    return torch.autograd.grad(function(margins), margins)[0]


@pytest.mark.parametrize("over", ["softplus", "margins"])
def test_the_bracket_starts_at_ln_2_with_the_preference_terms_gradient(over):
    assert preference_loss(torch.zeros(8), jain_over=over).item() == pytest.approx(math.log(2))
    slope = gradient(lambda margins: preference_loss(margins, jain_over=over), [0.0] * 4)
    assert slope.tolist() == pytest.approx([-0.125] * 4)


def test_both_forms_meet_once_margins_are_large():
    margins = torch.tensor([2.0, 4, 6, 8])
    assert preference_loss(margins).item() == pytest.approx(0.0543, abs=1e-4)
    assert preference_loss(margins, jain_over="margins").item() == pytest.approx(0.0552, abs=1e-4)


def test_the_literal_form_pushes_small_margins_down_and_ours_does_not():
    small = [1e-3, -2e-3, 1.5e-3, -1e-3]
    assert (gradient(lambda margins: -0.1 * literal_log_jain(margins), small) > 100).all()
    assert (gradient(preference_loss, small) < 0).all()


@given(st.lists(st.floats(-30, 30), min_size=1, max_size=8))
def test_jain_is_its_definition_and_raises_the_lowest_margin(values):
    softplus = [math.log1p(math.exp(value)) for value in values]
    index = sum(softplus) ** 2 / (len(softplus) * sum(each**2 for each in softplus))
    assert log_jain(torch.tensor(values)).item() == pytest.approx(math.log(index), abs=1e-4)
    assert gradient(log_jain, values)[values.index(min(values))] >= -1e-8


@pytest.mark.parametrize("values", [[-60.0, -70.0], [-500.0, -200.0], [1e4, -1e4]])
def test_extreme_margins_stay_finite(values):
    margins = torch.tensor(values, requires_grad=True)
    loss = preference_loss(margins)
    loss.backward()
    assert loss.isfinite() and margins.grad.isfinite().all()


@pytest.mark.parametrize("shape", [(0,), (2, 2)])
def test_other_shapes_are_refused(shape):
    with pytest.raises(ValueError, match="1-D"):
        preference_loss(torch.zeros(shape))
