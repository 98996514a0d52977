"""What makes a model faster on a CPU: a better matrix product, and memory that is reused."""

import ctypes
import platform
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor, nn

# oneDNN prepares a kernel for each shape. That pays for a large product, or for a large weight.
LEAST_PRODUCTS, LEAST_WEIGHTS = 2**22, 2**16
MOST_PACKED_BYTES = 2**31  # of one model's weights; its other layers get no second copy
M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3  # from glibc's malloc.h


def tuned_for_cpu(model: Any) -> Any:
    """Make the model's linear layers call `linear`. A model on a GPU is left as it is."""
    if torch.cuda.is_available():
        return model
    _keep_freed_memory()
    for layer in model.modules():
        if type(layer) is nn.Linear and onednn_is_faster():
            layer.forward = partial(_forward, layer)  # type: ignore[method-assign]
    return model


def pack_weights(model: Any) -> None:
    """Give a tuned model's linear layers a copy of their weight in oneDNN's own order.

    That saves a third of a decoding step. The copies pass no gradient, and do not follow a change
    of the weights: call `unpack_weights` first.
    """
    room = MOST_PACKED_BYTES
    for layer in model.modules():
        if type(layer) is nn.Linear and layer.weight.numel() >= LEAST_WEIGHTS:
            room -= layer.weight.nbytes
            if room >= 0 and _suits_onednn(layer.weight):
                layer.packed_weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight)


def unpack_weights(model: Any) -> None:
    for layer in model.modules():
        vars(layer).pop("packed_weight", None)


@cache
def onednn_is_faster() -> bool:
    """torch multiplies fp32 matrices with Intel's MKL. On an AMD processor with AVX-512, that runs
    at half the speed of oneDNN, which also comes with torch."""
    processor = torch.cpu.get_capabilities()
    return "AMD" in processor.get("cpu_name", "") and bool(processor.get("avx512_f"))


def linear(inputs: Tensor, weight: Tensor) -> Tensor:
    """`inputs @ weight.T`, from whichever library is faster."""
    is_large = inputs.numel() * len(weight) >= LEAST_PRODUCTS or weight.numel() >= LEAST_WEIGHTS
    if is_large and _suits_onednn(weight):
        outputs: Tensor = _OneDnnLinear.apply(inputs, weight)  # type: ignore[no-untyped-call]
        return outputs
    return nn.functional.linear(inputs, weight)


def _suits_onednn(weight: Tensor) -> bool:
    return weight.is_cpu and weight.dtype == torch.float32 and onednn_is_faster()


def _onednn_product(inputs: Tensor, weight: Tensor) -> Tensor:
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise.default(
        inputs, weight, None, "none", [], ""
    )
    return outputs


def _forward(layer: Any, inputs: Tensor) -> Tensor:
    packed = vars(layer).get("packed_weight")
    outputs = linear(inputs, layer.weight) if packed is None else _onednn_product(inputs, packed)
    return outputs if layer.bias is None else outputs + layer.bias


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor) -> Any:
        context.save_for_backward(inputs if weight.requires_grad else None, weight)
        return _onednn_product(inputs, weight)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        inputs, weight = context.saved_tensors
        of_inputs = linear(gradient, weight.T) if context.needs_input_grad[0] else None
        if inputs is None:
            return of_inputs, None
        # oneDNN copies a transposed first argument, so that should be the smaller of the two.
        left, right = (each.reshape(-1, each.shape[-1]).T for each in (gradient, inputs))
        return of_inputs, linear(left, right) if len(left) < len(right) else linear(right, left).T


@cache
def _keep_freed_memory() -> None:
    """glibc returns freed memory to the system, so each pass would fault its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(M_TRIM_THRESHOLD, 2**31 - 1)
        set_option(M_TOP_PAD, 2**26)  # this keeps the heaps of threads other than the main one
        set_option(M_MMAP_THRESHOLD, 2**25)  # the most that glibc allows
