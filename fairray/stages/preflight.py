"""Finding a helper model's faults before the first stage, and not hours in."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from fairray.engines.backends import start_engine
from fairray.engines.protocol import Request, RequestError
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import load_formats, load_tokenizer
from fairray.errors import InputError
from fairray.runtime.cluster import Cluster
from fairray.runtime.pool import Role
from fairray.text.chat import PlainFormat
from fairray.text.prompts import Prompts

# The roles that one worker holds at once, in some stage.
SELF_DEBIAS = (("policy", "injector", "judge"),)
FAIRWORDS = (("policy", "judge"), ("policy", "teacher", "stand-in"))


def check_helpers(
    helpers: Mapping[str, Role],
    policy: ModelSettings,
    teams: Iterable[Sequence[str]],
    cluster: Cluster | None = None,
) -> None:
    """Without a cluster, as in a dry run, it calls no API and does not know of GPUs."""
    models = {"policy": policy}
    for name, role in helpers.items():
        models[name] = role.model
        if role.model.base_url:
            if cluster:
                _greet(name, role)
        elif role.model != policy:
            (load_formats if name == "refiner" else load_tokenizer)(role.model)
    if cluster and cluster.gpu:
        check_gpu_sharing(models, teams)


def check_gpu_sharing(models: Mapping[str, ModelSettings], teams: Iterable[Sequence[str]]) -> None:
    placed = {name: each.on(gpu=True) for name, each in models.items() if not each.base_url}
    for team in teams:
        # Without a teacher there are no replies to show it, and the stand-in works alone.
        if "stand-in" in team and "teacher" not in models:
            continue
        for one, other in combinations([name for name in team if name in placed], 2):
            backends = {placed[one].backend, placed[other].backend}
            if placed[one] != placed[other] and "vllm" in backends:
                raise InputError(
                    f"The {other} works beside the {one}, and vLLM takes a GPU for one model. "
                    "Give both one model, or serve one behind a `base_url`."
                )
    policy, refiner = placed.get("policy"), placed.get("refiner")
    crowded = policy and policy.backend == "vllm" and "gpu_memory" not in policy.model_fields_set
    if crowded and refiner and refiner != policy and _chats(refiner):
        raise InputError(
            "The refiner works beside the policy, and vLLM takes nine tenths of the GPU. "
            "Set model.gpu_memory to leave it room."
        )


def _chats(model: ModelSettings) -> bool:
    """As against an encoder-decoder, which is usually small enough for what vLLM leaves."""
    return not isinstance(load_formats(model)[None], PlainFormat)


def _greet(name: str, role: Role) -> None:
    request = Request(Prompts.asking("Say OK."), role.decoding, seed=0)
    try:
        asyncio.run(start_engine(role.model.on(gpu=False)).generate(request))
    except RequestError as error:
        raise InputError(f"The {name} does not answer: {error}") from error
