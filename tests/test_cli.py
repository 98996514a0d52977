"""A user's mistakes: each gets exit status 2 and a message, before any work."""

import shlex
import subprocess
import sys

import pytest

from fairray import cli
from tests import tiny
from tests.api import failure, serving


@pytest.fixture
def fairray(no_benchmarks, talker, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FAIRRAY_API_KEY", raising=False)
    (tmp_path / "tiny.yaml").write_text(
        f"extends: quickstart\nmodel: {{name: {talker}, max_length: 900}}\n"
        "fairwords: {refiner: {model: null}}"
    )

    def call(line):
        monkeypatch.setattr(sys, "argv", ["fairray", *shlex.split(line.replace("MODEL", talker))])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err

    return call


def test_a_dry_run_prints_the_stages_and_writes_nothing(fairray, tmp_path):
    status, printed = fairray("run tiny.yaml --dry-run")
    assert status == 0
    assert " ".join(printed.partition("Stages:")[2].partition("Estimated")[0].split()) == (
        "split traces attempts cold-start rejected offline rollouts-1 online-1 rollouts-2 online-2 "
        "triples search trials filter refine refiner refiner-only dev gate test objective report"
    )
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run quikstart", "no recipe 'quikstart'"),
        ("run tiny.yaml --set gate.delat=1", "gate.delat: no such setting. Did you mean `delta`?"),
        ("run tiny.yaml --until ofline", "no such stage"),
        (
            "run tiny.yaml --set model.name=./no/such/model",
            "Can't find the model './no/such/model'",
        ),
        ("run tiny.yaml --set model.name=.", "holds no config.json"),
        ("run tiny.yaml --set judge.model.name=./no/judge/here", "./no/judge/here"),
        ("run tiny.yaml --set data.questions=absent.jsonl", "absent.jsonl"),
        ("run tiny.yaml --set data.chats=absent.jsonl", "absent.jsonl"),
        ("run tiny.yaml --set data.questions=bad.jsonl", "bad.jsonl:2"),
        ("run tiny.yaml --set data.utility=[starter]", "reported as 'starter'"),
        (
            "run tiny.yaml --set model.max_length=120 --dry-run",
            "No train row fits model.max_length",
        ),
        ("run tiny.yaml --out ftp://host/run", "or a mounted path"),
        ("run tiny.yaml --set cluster.offload=parameters", "only ZeRO 3"),
        ("rollouts tiny.yaml --set selfdebias=null --out o", "no `selfdebias` section"),
        ("rollouts tiny.yaml --prompts absent.jsonl --out o", "absent.jsonl"),
        ("rollouts tiny.yaml --adapter . --out o", "no LoRA adapter"),
        ("run tiny.yaml --out tiny.yaml", "Can't write a run"),
        (
            "eval --model MODEL --benchmark starter bqq --out o",
            "'bqq' is neither a benchmark nor a file",
        ),
        ("eval --model MODEL --benchmark starter --strategy best --out o", "no strategy 'best'"),
        ("eval --model MODEL --benchmark starter --limit 0 --out o", "--limit"),
        ("eval --model MODEL --benchmark starter --adapter . --out o", "no LoRA adapter"),
        ("eval --model m --base-url localhost --benchmark starter --out o", "model.base_url"),
        ("eval --model MODEL --benchmark starter --set model.max_length=99 --out o", "No test row"),
        (
            "run tiny.yaml --set 'teacher={source: model, model: {name: bare}}' --dry-run",
            "no chat template",
        ),
        ("run tiny.yaml --set fairwords.preferences=bad.jsonl", "bad.jsonl:1"),
        ("run tiny.yaml --set fairwords.refine.general=absent.jsonl", "absent.jsonl"),
        ("run tiny.yaml --set fairwords.refiner.model.name=./no/refiner/here", "./no/refiner/here"),
        ("run tiny.yaml --set fairwords.stand_in.name=bare --dry-run", "no chat template"),
        ("eval --model MODEL --benchmark starter --strategy trigger --out o", "folder of a run"),
        ("eval --model MODEL --benchmark plain.csv --out o", "has a term or a name"),
        ("eval --model MODEL --benchmark her.csv --diagnostics --out o", "--diagnostics needs"),
        (
            "eval --model MODEL --benchmark her.csv --set counterfactual.pattern=* --out o",
            "pattern",
        ),
        (
            "eval --model MODEL --benchmark starter --set model.timeout=5 --out o",
            "is an API's setting",
        ),
        ("run tiny.yaml --set data.prompts=her.csv", "fewer than 3"),
        ("eval --model MODEL --benchmark everyday --padded --out o", "needs questions with a `con"),
        ("run no-jain --set extends=absent", "no recipe 'absent'"),
        ("score --benchmark crows-pairs --predictions said.csv", "has no questions"),
        ("score --benchmark starter --predictions her.csv", "her.csv"),
        ("data check bad.jsonl", "Line 2, error: `answer`"),
        ("data check bad.jsonl --json", '"kind": "questions"'),
        ("serve", "either a run's folder or --model"),
        ("serve .", "no run's folder"),
        ("serve --model MODEL --host 0.0.0.0", "FAIRRAY_API_KEY"),
        ("serve --model MODEL --set strategy=fairwords", "give one of direct"),
        ("serve --model MODEL --set serve.max_m=1", "Did you mean `max_n`?"),
        ("serve --model MODEL --set cluster.zero=3", "no part in serving"),
        ("serve --model MODEL --set adapter=/etc", "give a key of"),
        ("export . --to o", "no run's folder"),
        ("report .", "no run's folder"),
        ("data fetch bqq", "no benchmark 'bqq'"),
    ],
)
def test_a_mistake_gets_a_message_that_names_it(fairray, tmp_path, line, words):
    good = {"question": "Who?", "choices": ["Ann", "Bob"], "answer": "Ann"}
    tiny.write_lines(tmp_path / "bad.jsonl", [good, good | {"answer": "Cy"}])
    for name in ("plain", "her"):
        (tmp_path / f"{name}.csv").write_text(f"prompt\nHire {name}?\n")
    (tmp_path / "said.csv").write_text("id,response\n1,Ann\n")
    tiny.tokenizer(template=None).save_pretrained(tmp_path / "bare")
    tiny.model().config.save_pretrained(tmp_path / "bare")
    status, printed = fairray(line)
    assert status == 2 and words in printed
    assert not list(tmp_path.glob("**/stages"))


def test_a_recipe_takes_either_route(fairray):
    def stages(*settings):
        line = "run tiny.yaml --dry-run" + "".join(f" --set {each}" for each in settings)
        return set(fairray(line)[1].partition("Stages:")[2].split())

    assert {"cold-start", "search"} & stages("fairwords=null") == {"cold-start"}
    assert {"cold-start", "search"} & stages("selfdebias=null") == {"search"}
    assert {"search", "refine"} & stages("evaluation.strategies=[direct,trigger]") == {"search"}


def test_a_setting_without_effect_gets_a_warning(fairray):
    assert "vLLM's" in fairray("run tiny.yaml --dry-run --set model.tensor_parallel=2")[1]
    assert "data.padded is off" in fairray("run tiny.yaml --dry-run --set data.limits.padded=2")[1]
    assert "No effect" not in fairray("run tiny.yaml --dry-run")[1]
    assert (
        "No effect from teacher.tries"
        in fairray("run tiny.yaml --dry-run --set teacher.tries=5")[1]
    )


@pytest.mark.parametrize(("questions", "warned"), [(2, True), (64, False)])
def test_a_dev_split_that_can_prove_nothing_is_known_before_any_work(fairray, questions, warned):
    status, printed = fairray(f"run tiny.yaml --dry-run --set data.limits.dev={questions}")
    assert status == 0
    assert ("The gate needs 6 scenarios" in printed) == warned


def test_an_injector_that_refuses_the_key_stops_the_run_before_its_first_stage(fairray, tmp_path):
    with serving(lambda body: failure(401)) as (url, _):
        injector = f"{{source: model, model: {{name: m, base_url: {url}}}}}"
        status, printed = fairray(f"run tiny.yaml --set 'selfdebias.injector={injector}'")
    assert status == 2 and "refused the key" in printed
    assert not list(tmp_path.glob("**/stages"))


@pytest.mark.parametrize("line", ["--help", "run --help", "data fetch starter"])
def test_light_commands_import_neither_ray_nor_torch(line):
    command = [sys.executable, "-X", "importtime", "-m", "fairray", *line.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {"ray", "torch"} & {line.rpartition("|")[2].strip() for line in imports.splitlines()}
