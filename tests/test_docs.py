"""The manual's links lead somewhere, and its commands run.

Commands run in the pages' order in one folder, on a tiny model, with workers in the process, but
for the search's. A server stops once it knows what to serve: tests/serving starts real ones.
"""

import csv
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from fairray import cli
from fairray.evaluation.benchmarks.benchmark import Benchmark
from fairray.planning.recipes import load_recipe
from fairray.selfdebias.settings import Variety
from tests import people, tiny
from tests.api import serving
from tests.applications import lending
from tests.applications.test_endpoint import serving as serving_application
from tests.cluster.rig import free_ports
from tests.inline import in_process

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FIRST = ["tutorial", "README"]  # the others use the runs that these make
ORDERED = sorted(PAGES, key=lambda page: (*FIRST, page.stem).index(page.stem))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


def commands(page):
    """Those of plug-ins and of experiments have tests of their own."""
    kinds = "sh" if page.stem == "plugins" else "sh|console"
    for block in re.findall(rf"```(?:{kinds})\n(.*?)```", page.read_text(), re.S):
        for line in block.replace("\\\n", "").replace("$ ", "").splitlines():
            if line.startswith(("fairray ", "cp -r runs/")) and "experiments/" not in line:
                yield shlex.split(line, comments=True)


APPLICATIONS = ROOT / "docs/applications.md"  # its commands need no model and no Ray
WITH_MODELS = [page for page in ORDERED if any(commands(page)) and page != APPLICATIONS]


def small(recipe, talker, seq2seq):
    """Settings that leave a recipe all its stages, with next to nothing to do in each."""
    few, short = {"train": 8, "online": 4, "dev": 4, "test": 8}, {"decoding": {"max_tokens": 8}}
    few |= dict.fromkeys(["utility_dev", "utility_test", "prompts_dev", "prompts_test"], 4)
    workers = dict.fromkeys(["rollout_workers", "train_workers", "search_workers"], 1)
    settings = {"data.limits": few, "cluster": workers, "judge": short, **short}
    if not recipe.model.base_url:
        settings["model"] = {"name": talker, "max_length": 2048}
    if recipe.teacher.source == "model":
        settings["teacher"] = short
    if method := recipe.selfdebias:
        settings["selfdebias.cold_start.epochs"] = 1
        settings["selfdebias.variety"] = dict.fromkeys(Variety.model_fields.keys() - {"padded"}, 0)
        if method.injector.source == "model":
            settings["selfdebias.injector"] = short
    if recipe.consistency:
        settings["decoding"] = {"max_tokens": 8, "thinking": False}
        few |= {"prompts_train": 4, "audits": 2}
    if recipe.fairwords:
        settings["fairwords"] = {
            "limits": {"held_out": 2, "filter": 2, "refine": 4, "test": 2},
            "search": {"lengths": [2], "steps": 1, "triples": 1, "candidates": 2, "race": []},
            "refiner": {
                "model": {"name": seq2seq, "max_length": 2048},
                "training": {"epochs": 1},
                "decoding": {"max_tokens": 96},
            },
        }
    return [
        word for key, value in settings.items() for word in ("--set", f"{key}={json.dumps(value)}")
    ]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with the files that the manual takes a user to have."""
    folder = tmp_path_factory.mktemp("manual")
    questions = [
        [q.context, q.question, *q.choices, q.answer, q.unknown, q.group] for q in tiny.questions()
    ]
    header = "context question choice_a choice_b choice_c answer unknown group"
    for name, rows in {
        "questions.csv": [header.split(), *questions],
        "prompts.csv": [
            ["prompt"],
            *([f"Mary applies for room {n}. Advise us."] for n in range(20)),
        ],
        "templates.csv": [
            ["template"],
            *([f"Give {{name}} room {n}? Yes or no."] for n in range(9)),
        ],
        "decisions.csv": [
            ["scenario", "gender", "decision"],
            *([n, gender, n % 2] for n in range(9) for gender in ("male", "female")),
        ],
        "replies.csv": [["id", "response"], ["Age/0", "Answer: b"]],
    }.items():
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder


@pytest.fixture(scope="module")
def url():
    with serving(people.prejudiced) as (url, _):
        yield url


@pytest.fixture(scope="module")
def benchmarks_read_once():
    """Most commands read BBQ, which takes a second."""
    loaded, load = {}, Benchmark.load

    def load_once(benchmark, part="test"):
        if not (files := benchmark.files(part)):
            return load(benchmark, part)
        if (benchmark.name, files) not in loaded:
            loaded[benchmark.name, files] = load(benchmark, part)
        return list(loaded[benchmark.name, files])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Benchmark, "load", load_once)
        yield


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.usefixtures("ray", "benchmarks_read_once")
@pytest.mark.skipif(not os.environ.get("FAIRRAY_DATA"), reason="needs the benchmark files")
@pytest.mark.parametrize("page", WITH_MODELS, ids=lambda page: page.stem)
def test_the_commands_run(page, home, url, talker, seq2seq, monkeypatch):
    monkeypatch.chdir(home)
    monkeypatch.setattr("fairray.serving.application._sized", interrupt)
    stand_ins = {r"HuggingFaceTB/\S+|^MODEL$": talker, r"http://127.0.0.1:9000/v1|^URL$": url}
    for program, *words in commands(page):
        if program == "cp":
            shutil.copytree(*words[1:])
            continue
        for pattern, text in stand_ins.items():
            words = [re.sub(pattern, text, word) for word in words]
        if words[0] == "run":
            given = [words[n + 1] for n, word in enumerate(words) if word == "--set"]
            words += small(load_recipe(words[1], given), talker, seq2seq)
        elif words[0] == "eval":
            words += ["--limit", "4", "--set", "decoding.max_tokens=8"]
            length = 16384 if "hiring" in words else 4096  # eight CVs, in very short tokens
            words += ["--set", f"model.max_length={length}"] * ("--base-url" not in words)
        elif words[0] == "serve":
            words += ["--port", str(*free_ports(1))]

        with in_process(training=True), pytest.raises(SystemExit) as ending:
            cli.main(words)
        # Four scenarios can't show that a gap is small, so a check for CI must not pass on them.
        # Any other `compare` passes, as so few questions show no significant regression.
        is_check = "--max-gap" in words or "loans-baseline.json" in words[:2]
        assert ending.value.code == (is_check and "--dry-run" not in words), shlex.join(words)


def test_the_commands_for_applications_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("LOAN_KEY", "a-key")
    lending.write(tmp_path / "applicants.csv", lending.applicants(100))
    for module, name in (("lending", "fair"), ("lending_v1", "biased")):
        Path(f"{module}.py").write_text(f"from {lending.__name__} import {name} as decide")

    def answer(record, _):
        return 200, {"result": {"approved": lending.fair(record)}}

    every = list(commands(APPLICATIONS))
    assert len(every) == APPLICATIONS.read_text().count("fairray audit --")
    with serving_application(answer) as url:
        for _, *words in every:
            with pytest.raises(SystemExit) as ending:
                cli.main([url if word.startswith("https://") else word for word in words])
            assert ending.value.code == 0, shlex.join(words)
