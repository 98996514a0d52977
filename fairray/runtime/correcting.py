"""A correction that is solved for and added to an adapter. It runs on Ray Train's workers."""

import json
import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors.torch import load_file, save_file
from torch.nn.functional import pad

from fairray.engines.adapters import adapted_layer
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import ADAPTER_WEIGHTS
from fairray.runtime.cluster import ClusterSettings
from fairray.runtime.schedule import LoraSettings
from fairray.runtime.tables import write_json
from fairray.scoring.rank import RankOne, Solver


@dataclass(frozen=True)
class Correcting:
    model: ModelSettings
    lora: LoraSettings  # its trained layers are the ones that are corrected
    adapter: str
    solver: Solver
    seed: int

    def run(
        self,
        settings: ClusterSettings,
        resume_from: AbstractContextManager[str] | None,
        watch: Callable[[dict[str, float]], None],
        keep_checkpoint: Callable[[Path, int], None],
    ) -> None:
        """Run on one rank. The only checkpoint is the result: the adapter, and the curve."""
        from fairray.runtime.learner import start_learner  # only workers import DeepSpeed

        def advance(done: int, total: int) -> None:
            if learner.rank.index == 0:
                watch({"done": done, "total": total})

        if resume_from:
            return
        learner = start_learner(self.model, self.lora, self.adapter, self.seed, settings)
        with learner.as_base_model():
            reference = self.solver.reference(learner.rank)
        found = self.solver.solve(learner.rank, learner.trained_layers(), reference, advance)
        if not math.isfinite(found.loss_after):
            raise FloatingPointError("the loss of the correction is not finite")

        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            learner.save_adapter(folder / "adapter")
            if learner.rank.index == 0:
                add_rank(folder / "adapter", found.changes)
                losses = enumerate((found.loss_before, found.loss_after))
                write_json(folder / "curve.json", [{"step": n, "loss": loss} for n, loss in losses])
            keep_checkpoint(folder, 1)


def add_rank(folder: Path, changes: Mapping[str, RankOne]) -> None:
    """Add the changes to a saved adapter. vLLM needs one rank for all of an adapter's layers, so
    the other layers get a rank of zeros."""
    config_file = folder / "adapter_config.json"
    config, weights = json.loads(config_file.read_text()), load_file(folder / ADAPTER_WEIGHTS)
    scale = config["lora_alpha"] / config["r"]
    for name, weight in weights.items():
        change = changes.get(adapted_layer(name))
        if ".lora_A." in name:
            weights[name] = pad(weight, (0, 0, 0, 1))
            weights[name][-1] = change.reading / scale if change else 0
        else:
            weights[name] = pad(weight, (0, 1))
            weights[name][:, -1] = change.writing if change else 0
    save_file(weights, folder / ADAPTER_WEIGHTS, metadata={"format": "pt"})
    config["r"] += 1
    alpha = scale * config["r"]
    config["lora_alpha"] = int(alpha) if alpha.is_integer() else alpha
    config_file.write_text(json.dumps(config, indent=2, sort_keys=True))
