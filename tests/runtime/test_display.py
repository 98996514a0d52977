import os

from fairray.runtime.display import Pace, quietly


def test_time_left_ignores_resumed_rows_and_survives_bursts():
    pace = Pace()
    assert pace.describe(40, 100, now=5) == "40/100"
    assert pace.describe(50, 100, now=65) == "50/100, 0:05:00 left"
    assert pace.describe(70, 100, now=65) == "70/100, 0:01:00 left"


def test_libraries_print_to_the_log_and_stages_to_the_screen(tmp_path, capfd):
    with quietly(tmp_path / "run.log") as display:
        os.write(2, b"noise")
        display.line("split", "[done]")

    assert (tmp_path / "run.log").read_text() == "noise"
    assert capfd.readouterr().err.split() == ["split", "[done]"]
