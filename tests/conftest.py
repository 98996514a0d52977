import gc
import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

# Otherwise a stray call starts a default Ray, which contacts the cloud metadata address.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"

gc.set_threshold(10_000)  # imports are faster with fewer collections

pytest.register_assert_rewrite("tests.engines.contract")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# These files take minutes. If one of them started last, the other core would have nothing to do.
LONGEST = ("test_jobs.py", "test_pipeline.py", "test_docs.py")
FILES_WITH_RAY = set()
running_ray = ExitStack()


def pytest_collection_modifyitems(items):
    """The files that use Ray come next, one after another, so that they can share it."""
    FILES_WITH_RAY.update(item.path for item in items if "ray" in item.fixturenames)
    items.sort(key=lambda item: (item.path.name not in LONGEST, item.path not in FILES_WITH_RAY))


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk the millions of objects that imports made


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item, nextitem):
    if not nextitem or nextitem.path not in FILES_WITH_RAY:
        running_ray.close()
    if nextitem and nextitem.path != item.path:
        # What is left is mostly late imports. ZeRO 3 runs a full collection at each start.
        gc.collect()
        gc.freeze()


def pytest_sessionfinish():
    running_ray.close()  # if the run has stopped early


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
    """A private Ray with room for two training workers on any machine. It stays up for the next
    file, if that uses it too."""
    import ray

    from fairray.runtime.startup import local_ray

    if not ray.is_initialized():
        running_ray.enter_context(local_ray(cpus=2))


@pytest.fixture(scope="module")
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


@pytest.fixture
def no_benchmarks(tmp_path, monkeypatch):
    """An empty data folder, so that `check_file` has no benchmarks to search for overlap."""
    monkeypatch.setenv("FAIRRAY_DATA", str(tmp_path))
