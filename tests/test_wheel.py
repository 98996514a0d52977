import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

from hatchling.builders.wheel import WheelBuilder


def test_the_wheel_carries_the_recipes_the_starter_set_and_the_report(talker, tmp_path):
    [wheel] = WheelBuilder(str(Path(__file__).parents[1])).build(directory=str(tmp_path))
    ZipFile(wheel).extractall(tmp_path / "site")
    script = (
        "from fairray import pipeline;"
        f"plan = pipeline.plan('quickstart', ['model={{name: {talker}, max_length: 900}}',"
        "'fairwords.refiner.model=null']);"
        "print(pipeline.__file__, plan.rows['train'])"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )

    source, rows = done.stdout.split()
    assert Path(source).is_relative_to(tmp_path) and int(rows) > 0
    assert list(tmp_path.glob("site/fairray/report/templates/*"))
