import pytest

from fairray.engines.settings import ModelSettings
from fairray.errors import InputError
from fairray.stages.preflight import FAIRWORDS, check_gpu_sharing

BIG, SMALL = ModelSettings(name="big"), ModelSettings(name="small")
API = ModelSettings(name="m", base_url="http://127.0.0.1/v1")


@pytest.mark.parametrize(
    ("models", "clash"),
    [
        ({"policy": BIG, "judge": BIG, "stand-in": SMALL}, None),
        ({"policy": API, "judge": BIG, "teacher": API, "stand-in": SMALL}, None),
        ({"policy": BIG, "judge": SMALL, "stand-in": SMALL}, "judge works beside the policy"),
        ({"policy": API, "teacher": BIG, "stand-in": SMALL}, "stand-in works beside the teacher"),
    ],
)
def test_two_models_in_one_worker_are_refused_where_vllm_takes_the_gpu(models, clash):
    if clash:
        with pytest.raises(InputError, match=clash):
            check_gpu_sharing(models, FAIRWORDS)
    else:
        assert check_gpu_sharing(models, FAIRWORDS) is None


def test_a_decoder_only_refiner_must_be_left_room(talker, seq2seq):
    def check(policy, refiner):
        check_gpu_sharing({"policy": policy, "refiner": ModelSettings(name=refiner)}, FAIRWORDS)

    check(BIG, seq2seq)
    check(ModelSettings(name="big", gpu_memory=0.7), talker)
    with pytest.raises(InputError, match="gpu_memory"):
        check(BIG, talker)
