"""The `fairray` command. Each command imports its own code, so that `--help` is quick."""

import atexit
import gc
import sys
from collections.abc import Sequence

import typer

from fairray.cli import applications, comparing, data, measuring, results, running, serving
from fairray.errors import FairrayError, InputError

app = typer.Typer(
    help="Measure a language model's social bias, reduce it, and show what changed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(running.run)
app.command("eval", context_settings={"allow_extra_args": True})(measuring.evaluate)
app.command()(applications.audit)
app.command()(measuring.score)
app.command()(comparing.compare)
app.command()(comparing.baseline)
app.command()(results.report)
app.command()(running.rollouts)
app.command()(results.export)
app.command()(serving.serve)
app.command()(running.doctor)

data_app = typer.Typer(help="Benchmarks, and your own files.", no_args_is_help=True)
data_app.command()(data.fetch)
data_app.command()(data.check)
data_app.command()(data.twins)
app.add_typer(data_app, name="data")


def main(arguments: Sequence[str] | None = None) -> None:
    gc.set_threshold(10_000)  # large imports are faster with fewer collections
    try:
        app(arguments)
    except FairrayError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


@atexit.register
def _skip_last_collection() -> None:
    """It would spend over a second on the objects of torch and Ray. Without Ray it is kept, since
    an audited function has run in this process, and its open files may be closed only then."""
    if sys.modules.get("ray"):
        gc.freeze()
