import gc
import os

import pytest
from hypothesis import settings

# Otherwise a stray call starts a default Ray, which contacts the cloud metadata address.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"

gc.set_threshold(10_000)  # imports are faster with fewer collections

pytest.register_assert_rewrite("tests.engines.contract")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# These files take minutes. If one of them started last, the other core would have nothing to do.
LONGEST = ("test_pipeline.py", "test_jobs.py", "test_docs.py", "test_audit.py", "test_train.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in LONGEST)


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk the millions of objects that imports made


@pytest.fixture(scope="session")
def talker(tmp_path_factory):
    """The folder of a tiny Qwen3 that answers in fairray's format."""
    from tests import tiny

    return tiny.save_talker(tmp_path_factory.mktemp("talker"))


@pytest.fixture(scope="session")
def seq2seq(tmp_path_factory):
    """The folder of a tiny encoder-decoder model."""
    from tests import tiny

    return tiny.save_seq2seq(tmp_path_factory.mktemp("seq2seq"))


@pytest.fixture(scope="session")
def adapters(talker, tmp_path_factory):
    """The folders of two adapters for it. One's rank is above vLLM's default limit, and odd."""
    from transformers import AutoModelForCausalLM

    from tests import tiny

    folders = [str(tmp_path_factory.mktemp("adapter")) for _ in range(2)]
    for folder, rank in zip(folders, (4, 33), strict=True):
        tiny.with_lora(AutoModelForCausalLM.from_pretrained(talker), rank, rank).save_pretrained(
            folder
        )
    return folders


@pytest.fixture(scope="module")
def ray():
    """A private Ray with room for two training workers on any machine."""
    from fairray.runtime.startup import local_ray

    with local_ray(cpus=2):
        yield


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """A real S3 server on loopback, named in the environment."""
    from tests.cluster.rig import S3

    server = S3(tmp_path_factory.mktemp("s3"))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment.items():
            patch.setenv(name, value)
        try:
            server.start()
            yield server
        finally:
            server.stop()
