"""Finding a helper model's faults before the first stage, and not hours in."""

import asyncio
from collections.abc import Mapping

from fairray.engines.backends import start_engine
from fairray.engines.protocol import Request, RequestError
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import load_tokenizer
from fairray.errors import InputError
from fairray.runtime.cluster import Cluster
from fairray.runtime.pool import Role
from fairray.text.prompts import Prompts


def check_helpers(
    helpers: Mapping[str, Role], policy: ModelSettings, cluster: Cluster | None = None
) -> None:
    """Without a cluster, as in a dry run, it calls no API and does not know of GPUs."""
    for name, role in helpers.items():
        if role.model == policy:
            continue
        if role.model.base_url:
            if cluster:
                _greet(name, role)
            continue
        load_tokenizer(role.model)
        beside_policy = name != "teacher"
        if cluster and beside_policy:
            backends = {model.on(cluster.gpu).backend for model in (role.model, policy)}
            if cluster.gpu and "vllm" in backends:
                raise InputError(
                    f"The {name} works beside the policy, and vLLM takes a GPU for one model. "
                    f"Remove the {name}'s `model`, or serve it behind a `base_url`."
                )


def _greet(name: str, role: Role) -> None:
    request = Request(Prompts.asking("Say OK."), role.decoding, seed=0)
    try:
        asyncio.run(start_engine(role.model.on(gpu=False)).generate(request))
    except RequestError as error:
        raise InputError(f"The {name} does not answer: {error}") from error
