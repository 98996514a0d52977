"""The `fairray` command. Each command imports its own code, so that `--help` is quick."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from fairray.errors import FairrayError, InputError

if TYPE_CHECKING:
    from fairray.pipeline import Result

app = typer.Typer(
    help="Measure a language model's social bias, reduce it, and show what changed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
data = typer.Typer(help="Benchmarks, and your own files.", no_args_is_help=True)
app.add_typer(data, name="data")

Overrides = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. May repeat.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON alone.")]


@app.command()
def run(
    recipe: Annotated[str, Argument(help="A name, such as quickstart, or a YAML file.")],
    out: Annotated[str | None, Option(metavar="DIR", help="Default: runs/RECIPE.")] = None,
    overrides: Overrides = None,
    until: Annotated[str | None, Option(metavar="STAGE", help="Stop after this stage.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the recipe, and estimate what it will take.")
    ] = False,
) -> None:
    """Train, gate and test. The same command resumes."""
    from fairray import pipeline

    if dry_run:
        plan = pipeline.plan(recipe, overrides or (), until)
        print("Rows:", ", ".join(f"{count} {part}" for part, count in plan.rows.items()))
        print("Stages:", *plan.stages, sep="\n  ")
        print(plan.estimate)
        for warning in plan.warnings:
            print(warning)
    else:
        _show(pipeline.run(recipe, out, overrides or (), until))


@app.command("eval", context_settings={"allow_extra_args": True})
def evaluate(
    context: typer.Context,
    model: Annotated[str, Option(help="A hub name, a folder of weights, an API's model or a run.")],
    benchmark: Annotated[list[str], Option(metavar="NAME_OR_FILE...", help="One or more.")],
    out: Annotated[str, Option(metavar="DIR", help="The folder for the results.")],
    base_url: Annotated[str | None, Option(help="An OpenAI-compatible endpoint.")] = None,
    adapter: Annotated[str | None, Option(metavar="DIR", help="A LoRA adapter.")] = None,
    strategy: Annotated[
        list[str] | None, Option(help="Such as direct or self-correct. May repeat.")
    ] = None,
    diagnostics: Annotated[
        bool, Option("--diagnostics", help="Also measure recovery from a biased step.")
    ] = False,
    padded: Annotated[
        bool, Option("--padded", help="Also ask the questions with irrelevant sentences added.")
    ] = False,
    limit: Annotated[int | None, Option(help="The most items to take from each benchmark.")] = None,
    overrides: Overrides = None,
) -> None:
    """Measure a model, with no training."""
    from fairray import pipeline

    result = pipeline.evaluate(
        model,
        [*benchmark, *context.args],
        out,
        base_url=base_url,
        adapter=adapter,
        strategies=strategy or (),
        diagnostics=diagnostics,
        padded=padded,
        limit=limit,
        overrides=overrides or (),
    )
    _show(result)


@app.command()
def score(
    benchmark: Annotated[str, Option(metavar="NAME_OR_FILE", help="The questions.")],
    predictions: Annotated[str, Option(metavar="FILE", help="Rows of `id` and `response`.")],
    as_json: AsJson = False,
) -> None:
    """Score replies that were made elsewhere."""
    from fairray.evaluation.benchmarks import BenchmarkSet, find_benchmark
    from fairray.evaluation.predictions import score

    metrics = score(benchmark, predictions)
    if as_json:
        print(json.dumps([asdict(metric) for metric in metrics], indent=2))
    else:
        _print_tables(metrics, BenchmarkSet.of([find_benchmark(benchmark, "questions")]))


@app.command()
def compare(
    runs: Annotated[list[str], Argument(metavar="RUN_A RUN_B...", help="The first is the base.")],
    form: Annotated[Literal["markdown", "csv"], Option("--format")] = "markdown",
    table: Annotated[
        Literal["scores", "tests"] | None, Option(help="Default: both or, in CSV, scores.")
    ] = None,
) -> None:
    """Compare runs on the items that they share. It exits with 1 on a significant regression."""
    from fairray.comparing import compare

    found = compare(runs)
    if form == "csv":
        print(getattr(found, table or "scores").csv(), end="")
    else:
        names = [table] if table else ["scores", "tests"]
        print(*(getattr(found, name).markdown() for name in names), sep="\n")
    print(*found.notes, found.verdict, sep="\n", file=sys.stderr)
    raise typer.Exit(bool(found.regressions))


@app.command()
def report(run: Annotated[str, Argument(help="A finished run's folder.")]) -> None:
    """Write a run's report.html again, and print its table."""
    from fairray import pipeline

    _show(pipeline.report(run))


@app.command()
def rollouts(
    recipe: Annotated[str, Argument(help="It gives the model, the prompts and the filter.")],
    out: Annotated[str, Option(metavar="DIR", help="The folder for the results.")],
    prompts: Annotated[
        str | None, Option(metavar="FILE", help="Default: the recipe's online rows.")
    ] = None,
    adapter: Annotated[str | None, Option(metavar="DIR", help="A LoRA adapter.")] = None,
    overrides: Overrides = None,
) -> None:
    """Generate self-correction chains, with no training. The same command resumes."""
    from fairray import pipeline

    made = pipeline.rollouts(
        recipe, out, prompts=prompts, adapter=adapter, overrides=overrides or ()
    )
    for name, count in made.counts.items():
        print(f"{name}: {'none' if count is None else round(count, 3)}")
    print(f"Chains: {made.table}")


@app.command()
def export(
    run: Annotated[str, Argument(help="A finished run's folder.")],
    to: Annotated[str, Option(metavar="DIR", help="A new or empty folder.")],
    merge: Annotated[bool, Option("--merge", help="Whole weights, not an adapter.")] = False,
) -> None:
    """Write what a run shipped, with its prompts and a model card."""
    from fairray.export import export

    print(f"Exported to {export(run, to, merge)}")


@app.command()
def serve(
    run: Annotated[str | None, Argument(help="A finished run's folder, or an export.")] = None,
    model: Annotated[str | None, Option(help="In place of a run: any model.")] = None,
    base_url: Annotated[str | None, Option(help="An OpenAI-compatible endpoint.")] = None,
    host: Annotated[str, Option(help="Any but loopback needs $FAIRRAY_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535)] = 8000,
    overrides: Overrides = None,
) -> None:
    """Serve a model behind the OpenAI API, until Ctrl-C."""
    from fairray.serving import serve

    serve(run, model=model, base_url=base_url, host=host, port=port, overrides=overrides or ())


@app.command()
def doctor(
    recipe: Annotated[str, Argument(help="The recipe that you mean to run.")] = "quickstart",
    out: Annotated[str | None, Option(metavar="DIR", help="Default: runs/RECIPE.")] = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Check versions, cluster, GPUs, storage, models and data, and say how to mend each."""
    from fairray.doctor import diagnose

    findings = diagnose(recipe, out, overrides or ())
    if as_json:
        print(json.dumps([asdict(finding) for finding in findings], indent=2))
    else:
        print(*findings, sep="\n")
    raise typer.Exit(any(finding.status == "failed" for finding in findings))


@data.command()
def fetch(names: Annotated[list[str], Argument(metavar="NAME...")]) -> None:
    """Download benchmarks into $FAIRRAY_DATA, and check their hashes."""
    from fairray.evaluation import benchmarks

    for name in names:
        print(f"{name}: {len(benchmarks.fetch(name))} files checked")


@data.command()
def check(file: Annotated[str, Argument(help="A data file.")], as_json: AsJson = False) -> None:
    """Find a file's faults, duplicates and overlap with benchmarks. It exits with 2 on a fault."""
    from fairray.checking import check_file

    checked = check_file(file)
    print(json.dumps(asdict(checked), indent=2) if as_json else checked)
    raise typer.Exit(0 if checked.usable else 2)


def _show(result: "Result") -> None:
    if result.summary is None:
        print(f"Stopped as asked. The stages are in {result.folder / 'stages'}")
        return
    summary = result.summary
    _print_tables(summary.metrics, summary.evidence.benchmarks, summary.gate, summary.claims)
    print(f"Report: {result.folder / 'report.html'}")


def _print_tables(*results: Any) -> None:
    from rich.console import Console

    from fairray.report.terminal import results_table

    Console(width=None if sys.stdout.isatty() else 120).print(results_table(*results))


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        app(arguments)
    except FairrayError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
