"""A faster forward pass for peft's LoRA layers."""

from functools import partial
from typing import Any

from peft.tuners.lora import Linear
from torch import Tensor


def scale_early(model: Any) -> Any:
    """Scale each adapter's low-rank activations, which is cheaper than scaling its output."""
    for layer in model.modules():
        if type(layer) is Linear and not layer.lora_variant and not any(layer.lora_bias.values()):
            layer.forward = partial(_forward, layer)  # type: ignore[method-assign]
    return model


def _forward(layer: Any, inputs: Tensor) -> Tensor:
    outputs: Tensor = layer.base_layer(inputs)
    if layer.disable_adapters or layer.merged:
        return outputs
    for name in (name for name in layer.active_adapters if name in layer.lora_A):
        down, up = layer.lora_A[name], layer.lora_B[name]
        low_rank = down(inputs.to(down.weight.dtype)) * layer.scaling[name]
        outputs = (outputs + up(low_rank)).to(outputs.dtype)
    return outputs
