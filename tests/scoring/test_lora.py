import pytest
import torch
from peft import LoraConfig, get_peft_model

from fairray.scoring.lora import scale_early
from tests import tiny

IDS = torch.arange(4, 20)[None]


def logits_and_gradients(model):
    logits = model(input_ids=IDS).logits
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    return logits, torch.autograd.grad(logits.square().mean(), weights)


@pytest.mark.parametrize("options", [{}, {"use_rslora": True}, {"use_dora": True}])
def test_scaling_early_gives_pefts_values_and_gradients(options):
    settings = {"r": 4, "lora_alpha": 7, "target_modules": "all-linear", **options}
    model = get_peft_model(tiny.model(), LoraConfig(init_lora_weights=False, **settings)).eval()
    plain = logits_and_gradients(model)
    early = logits_and_gradients(scale_early(model))
    torch.testing.assert_close(early, plain, atol=1e-4, rtol=1e-3)


def test_an_adapter_that_is_merged_counts_once_and_one_that_is_off_not_at_all():
    model = scale_early(tiny.with_lora(tiny.model()))
    adapted = model(input_ids=IDS).logits
    with model.disable_adapter():
        torch.testing.assert_close(model(input_ids=IDS).logits, tiny.model()(IDS).logits)
    model.merge_adapter()
    torch.testing.assert_close(model(input_ids=IDS).logits, adapted, atol=1e-4, rtol=1e-3)
