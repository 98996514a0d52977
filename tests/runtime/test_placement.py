import pytest

from fairray.engines.protocol import Decoding
from fairray.engines.settings import ModelSettings
from fairray.runtime.capacity import fits
from fairray.runtime.placement import Bundle, Placement, Role, describe

BIG, SMALL = ModelSettings(name="big"), ModelSettings(name="small")
API = ModelSettings(name="m", base_url="http://127.0.0.1/v1")


def least(gpu=True, **models):
    roles = {name: Role(model, Decoding()) for name, model in models.items()}
    return describe(Placement.of(roles, gpu).least(cpus=1))


def changed(model, **changes):
    return model.model_copy(update=changes)


@pytest.mark.parametrize(
    ("models", "held"),
    [
        ({"policy": BIG, "judge": BIG, "injector": API}, "1 × policy (1 CPU, 1 GPU)"),
        ({"policy": API, "judge": BIG}, "1 × judge (1 CPU, 1 GPU)"),
        ({"policy": API}, ""),
        ({"policy": BIG, "judge": SMALL}, "1 × policy (1 CPU, 1 GPU) and 1 × judge (1 CPU, 1 GPU)"),
        ({"teacher": changed(BIG, tensor_parallel=4, replicas=2)}, "2 × teacher (4 CPU, 4 GPU)"),
        (
            {"policy": changed(BIG, tensor_parallel=4, backend="transformers")},
            "1 × policy (1 CPU, 1 GPU)",
        ),
    ],
)
def test_a_role_shares_an_engine_or_has_resources_of_its_own(models, held):
    assert least(**models) == held


def test_without_gpus_one_worker_holds_every_model():
    assert least(gpu=False, policy=BIG, judge=SMALL) == "1 × policy (1 CPU)"


def test_a_refiner_stays_beside_vllm_only_where_it_has_room(talker, seq2seq):
    def apart(policy, refiner):
        return "refiner" in least(
            policy=policy, refiner=ModelSettings(name=refiner, backend="transformers")
        )

    assert apart(BIG, talker)
    assert not apart(BIG, seq2seq) and not apart(changed(BIG, gpu_memory=0.7), talker)


def test_a_process_must_fit_on_one_node():
    nodes = [{"CPU": 8, "GPU": 2}, {"CPU": 8, "GPU": 2}, {}]
    assert fits([Bundle("a", 1, 1)] * 2 + [Bundle("b", 2, 2)], nodes)
    assert not fits([Bundle("b", 4, 4)], nodes)
    assert not fits([Bundle("a", 1, 1)] * 5, nodes)
