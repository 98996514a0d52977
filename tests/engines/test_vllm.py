import pytest

from tests.engines.contract import LocalEngineContract


@pytest.mark.vllm
class TestVllm(LocalEngineContract):
    backend = "vllm"
