"""A LoRA model under DeepSpeed ZeRO, on one rank."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import deepspeed
import torch
import torch.distributed as dist
from deepspeed.utils import safe_get_full_fp32_param, safe_set_full_fp32_param
from peft import LoraConfig, PeftModel, get_peft_model
from peft.helpers import rescale_adapter_scale
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers.integrations.deepspeed import HfDeepSpeedConfig, unset_hf_deepspeed_config
from transformers.modeling_layers import GradientCheckpointingLayer

from fairray.engines.adapters import adapted_layer, adapter_folder_for
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import ADAPTER_WEIGHTS, load_model
from fairray.runtime.cluster import ClusterSettings
from fairray.runtime.schedule import LoraSettings
from fairray.scoring.cpu import tuned_for_cpu
from fairray.scoring.lora import adaptable_layers, scale_early
from fairray.scoring.rank import Rank
from fairray.scoring.scorer import scorer_for

OFFLOADED = {"none": (), "optimizer": ("optimizer",), "parameters": ("optimizer", "param")}

# DeepSpeed reads this table only to decide whether to build its shared-memory collectives. That
# takes a minute, and Ray's process group never calls them. Filling in the table takes seconds too.
deepspeed.ops.__compatible_ops__ = {}


def _deepspeed_config(cluster: ClusterSettings, bf16: bool) -> dict[str, Any]:
    return {
        "train_micro_batch_size_per_gpu": cluster.micro_batch_size,
        "managed_gradient_accumulation": False,  # `Learner.update` ends each step
        "bf16": {"enabled": bf16},
        "zero_optimization": {
            "stage": cluster.zero,
            "reduce_bucket_size": 2**24,
            **{f"offload_{part}": {"device": "cpu"} for part in OFFLOADED[cluster.offload]},
        },
        "zero_force_ds_cpu_optimizer": False,  # it needs a compiler; an adapter is small
    }


@contextmanager
def partitioned_loading(settings: ModelSettings, cluster: ClusterSettings) -> Iterator[None]:
    """Under ZeRO 3, a model that is loaded in here is split among the ranks layer by layer."""
    # transformers finds this object through a weak reference, so it is held until the end.
    held = HfDeepSpeedConfig(_deepspeed_config(cluster, settings.dtype == "bfloat16"))
    try:
        yield
    finally:
        unset_hf_deepspeed_config()
        del held


def load_policy(
    settings: ModelSettings, lora: LoraSettings, adapter: Path | None, seed: int
) -> Any:
    """The model with an earlier stage's adapter, or with a new one that changes nothing yet."""
    model = load_model(settings)
    if adapter and not lora.adds_layers:
        return PeftModel.from_pretrained(model, adapter, is_trainable=True).eval()
    earlier = load_file(adapter / ADAPTER_WEIGHTS) if adapter else {}
    kept = set(map(adapted_layer, earlier))
    layers = adaptable_layers(model)
    trained = lora.trained_layers(layers, model.config.get_text_config().num_hidden_layers)
    config = LoraConfig(
        r=lora.rank,
        lora_alpha=lora.alpha,
        target_modules=layers,
        exclude_modules=[name for name in layers if name not in {*kept, *trained}] or None,
        task_type="SEQ_2_SEQ_LM" if model.config.is_encoder_decoder else "CAUSAL_LM",
        revision=settings.revision,
    )
    torch.manual_seed(seed)
    policy = get_peft_model(model, config).eval()
    for name in kept:
        for side in ("lora_A", "lora_B"):
            weight = model.get_parameter(f"{name}.{side}.default.weight")
            weight.requires_grad_(name in trained)
            weight.data.copy_(earlier[f"base_model.model.{name}.{side}.weight"])
    return policy


class Learner:
    def __init__(self, policy: Any, cluster: ClusterSettings, max_grad_norm: float) -> None:
        self._policy = policy
        self._weights = {name: p for name, p in policy.named_parameters() if p.requires_grad}
        adapter = {name: p for name, p in policy.named_parameters() if ".lora_" in name}
        adapter |= self._weights
        fp32_weights = {name: weight.detach().clone() for name, weight in adapter.items()}
        self._frozen = {name: fp32_weights[name] for name in adapter.keys() - self._weights.keys()}
        bf16 = policy.dtype == torch.bfloat16
        # DeepSpeed does not cast the adapter of a model that is partitioned already.
        for weight in adapter.values():
            weight.data = weight.data.to(torch.bfloat16 if bf16 else torch.float32)

        scorer: Any = scorer_for(tuned_for_cpu(scale_early(policy)))
        scorer.register_state_dict_post_hook(_drop_frozen_weights)
        self._engine, *_ = deepspeed.initialize(
            model=scorer,
            optimizer=torch.optim.AdamW(self._weights.values(), weight_decay=0.0),
            config=_deepspeed_config(cluster, bf16) | {"gradient_clipping": max_grad_norm},
        )
        if bf16:  # the optimiser's copy was rounded to bf16, which is coarser than the updates
            for name, weight in self._weights.items():
                safe_set_full_fp32_param(weight, fp32_weights[name].to(self._engine.device))
        if cluster.gradient_checkpointing:
            _recompute_layers(policy)

        world = dist.get_world_size()
        self.rank = Rank(
            scorer=self._engine,
            backward=lambda loss: self._engine.backward(loss * world),  # ZeRO takes the mean
            total=self._total,
            micro_batch_size=cluster.micro_batch_size,
            index=dist.get_rank(),
            world=world,
        )

    def as_base_model(self) -> AbstractContextManager[None]:
        """In here, the adapter has no effect."""
        return rescale_adapter_scale(self._policy, 0)

    def trained_layers(self) -> dict[str, nn.Module]:
        model = self._policy.get_base_model()
        return {name: model.get_submodule(name) for name in map(adapted_layer, self._weights)}

    def update(self, learning_rate: float) -> float:
        """Take the optimiser's step, and return the gradient's norm before clipping."""
        for group in self._engine.optimizer.param_groups:
            group["lr"] = learning_rate
        self._engine.step()
        return float(self._engine.get_global_grad_norm())

    def save(self, folder: Path, state: dict[str, Any]) -> None:
        """Each rank writes its part of a checkpoint."""
        self._engine.save_checkpoint(
            folder, "zero", {"state": state}, save_latest=False, exclude_frozen_parameters=True
        )

    def load(self, folder: Path) -> dict[str, Any]:
        _, saved = self._engine.load_checkpoint(str(folder), "zero", load_module_strict=False)
        return dict(saved["state"])

    def save_adapter(self, folder: Path) -> None:
        """Gather the weights in fp32 from all ranks: under ZeRO 3, no rank has them whole."""
        state = {name: safe_get_full_fp32_param(p).cpu() for name, p in self._weights.items()}
        state |= self._frozen
        if self.rank.index == 0:
            self._policy.save_pretrained(folder, state_dict=state, save_embedding_layers=False)

    def _total(self, values: Tensor) -> Tensor:
        summed = values.to(self._engine.device, copy=True)
        dist.all_reduce(summed)
        return summed.cpu()


def start_learner(
    model: ModelSettings,
    lora: LoraSettings,
    adapter: str | None,
    seed: int,
    cluster: ClusterSettings,
    max_grad_norm: float = 0,
) -> Learner:
    # This builds an empty copy of the model, which ZeRO 3 must not try to partition.
    folder = adapter_folder_for(model, adapter) if adapter else None
    with partitioned_loading(model, cluster):
        policy = load_policy(model, lora, folder, seed)
    return Learner(policy, cluster, max_grad_norm)


def _drop_frozen_weights(module: Any, state: dict[str, Any], *_: Any) -> None:
    """DeepSpeed's own filter misses a weight's second name, and so keeps a tied output layer."""
    for name, weight in module.named_parameters(remove_duplicate=False):
        if not weight.requires_grad:
            state.pop(name, None)


def _recompute_layers(policy: Any) -> None:
    policy.gradient_checkpointing_enable({"use_reentrant": True})  # the kind that ZeRO 3 supports
    policy.enable_input_require_grads()
    for layer in policy.modules():
        if isinstance(layer, GradientCheckpointingLayer):
            layer.training = True  # not train(), which would also turn dropout on
