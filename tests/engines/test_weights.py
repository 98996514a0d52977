import shutil

import pytest

from fairray.engines.settings import ModelSettings
from fairray.engines.weights import check_adapter, identity, pin
from fairray.errors import InputError
from tests import tiny


def test_a_models_identity_is_its_contents_and_not_its_place(talker, tmp_path):
    copy = shutil.copytree(talker, tmp_path / "copy")
    original, moved = (pin(ModelSettings(name=str(folder))) for folder in (talker, copy))
    assert identity(original) == identity(moved.model_copy(update={"concurrency": 1}))

    (copy / "chat_template.jinja").write_text("{{ messages }}")
    assert identity(original) != identity(moved)


def test_a_gpu_defaults_to_vllm_in_bf16():
    chosen = [ModelSettings(name="m").on(gpu) for gpu in (True, False)]
    assert [(s.backend, s.dtype) for s in chosen] == [
        ("vllm", "bfloat16"),
        ("transformers", "float32"),
    ]


@pytest.mark.parametrize("changes", [{"hidden_size": 48}, {"num_hidden_layers": 3}])
def test_another_models_adapter_is_refused(talker, adapters, tmp_path, changes):
    check_adapter(ModelSettings(name=talker), adapters[0])
    tiny.with_lora(tiny.model(**changes)).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="does not fit"):
        check_adapter(ModelSettings(name=talker), str(tmp_path))
