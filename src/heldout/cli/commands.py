"""The commands. Each imports what it needs when it runs, so that --help is quick."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import heldout
from heldout.api.config import CONFIG_NAME, combine
from heldout.api.files import check_outputs
from heldout.cli.flags import with_flags
from heldout.cli.output import Config, config_path, deliver, say, take_outputs
from heldout.contamination.gap.record import GapSettings
from heldout.contamination.overlap.record import OverlapSettings
from heldout.monitoring.settings import MonitorSettings
from heldout.schema.gate import Gate
from heldout.schema.options import Options
from heldout.schema.reading import Reading
from heldout.schema.settings import CompareSettings, Settings
from heldout.schema.splitting import SplitSettings
from heldout.scripts.settings import TraceSettings

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)

Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A table: a file, a quoted glob, or - for standard input.")
]

_CHURN_DEMO: dict[str, Any] = {
    "target": "churn",
    "miss_cost": 200,
    "false_alarm_cost": 40,
    "cost_unit": "$",
    "volume": 1000,
    "slice": ["international plan"],
    "expect": {"service calls": "up"},
}
_CARS_DEMO: dict[str, Any] = {
    "target": "mpg",
    "unit": "mpg",
    "time": "model year",
    "test_from": "80",
    "same": ["car name", "displacement"],
    "cost": "12000/predicted - 12000/actual",
    "cost_unit": "gallons",
    "volume": 100,
    "expect": {"weight": "down", "horsepower": "down", "displacement": "down"},
}


def _print_version(asked: bool) -> None:
    if asked:
        print(heldout.__version__)
        raise typer.Exit


def _report_on(
    job: Callable[..., "heldout.Report"],
    kind: type[Options],
    data: str,
    config: Path | None,
    flags: dict[str, Any],
) -> None:
    from heldout.api.inputs import files_read

    outputs, config = take_outputs(flags), config_path(config)
    deliver(
        lambda: job(data, config=config, **flags),
        outputs,
        files_read(data, config, combine(kind, config, flags)),
    )


@app.callback()
def _heldout(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Tells you whether a model's score can be believed, and what it is worth.

    Exit code: 0 passed, 1 findings at or above --fail-on, 2 could not run.
    """


@app.command()
@with_flags(Settings)
def audit(data: Data, config: Config = None, **flags: Any) -> None:
    """Audit a model, or its predictions, on a table."""
    _report_on(heldout.audit, Settings, data, config, flags)


@app.command()
@with_flags(Settings, only=["task", "split", "model", "seed", "fail_on"])
def demo(**flags: Any) -> None:
    """Audit a fuel-economy model on 392 cars. Try --split random, or --task classification for churn."""
    outputs, is_churn = take_outputs(flags), Settings.parse({"task": flags["task"]}).task == "classification"
    table, settings = (
        (heldout.datasets.churn, _CHURN_DEMO) if is_churn else (heldout.datasets.cars, _CARS_DEMO)
    )
    deliver(lambda: heldout.audit(table(), **settings, **flags), outputs, [])


@app.command()
@with_flags(CompareSettings)
def compare(data: Data, config: Config = None, **flags: Any) -> None:
    """Decide whether a challenger should replace the champion: exit code 0 to promote, 1 to keep."""
    _report_on(heldout.compare, CompareSettings, data, config, flags)


@app.command()
@with_flags(MonitorSettings)
def monitor(
    reference: Annotated[
        str, typer.Argument(metavar="REFERENCE", help="Labelled rows that the model was not trained on.")
    ],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The new rows. They need no labels.")],
    config: Config = None,
    **flags: Any,
) -> None:
    """Estimate whether the score still holds on new rows, and tell what has changed."""
    from heldout.api.inputs import files_read

    outputs, config = take_outputs(flags), config_path(config)
    files = files_read(reference, config, combine(MonitorSettings, config, flags) | {"test": new})
    deliver(lambda: heldout.monitor(reference, new, config=config, **flags), outputs, files)


@app.command()
@with_flags(TraceSettings)
def trace(
    script: Annotated[Path, typer.Argument(metavar="SCRIPT", help="A Python script or a notebook.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[-- ARGS]", help="The script's own arguments.")
    ] = None,
    sarif: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Write the findings as SARIF, to annotate a pull request."),
    ] = None,
    config: Config = None,
    **flags: Any,
) -> None:
    """Run a training script as it stands, find the leaks in its code, and audit its model."""
    from heldout.api.trace import trace_script

    outputs, config = take_outputs(flags) | ({"sarif": sarif} if sarif else {}), config_path(config)

    def traced() -> "heldout.Report":
        report = trace_script(script, arguments or (), config, flags)
        print()  # The script's own output may not have ended its line.
        return report

    deliver(traced, outputs, [script, *(arguments or ()), *filter(None, [config])])


@app.command()
@with_flags(OverlapSettings)
def overlap(
    benchmark: Annotated[
        str,
        typer.Argument(metavar="BENCHMARK", help="The items: a table, or a .txt file with one on each line."),
    ],
    corpus: Annotated[
        list[str],
        typer.Argument(metavar="CORPUS...", help="The training text: files, folders or quoted globs."),
    ],
    config: Config = None,
    **flags: Any,
) -> None:
    """Find a benchmark's items in training text: copied, in part, or rephrased."""
    from heldout.api.overlap import overlap_inputs

    outputs, config = take_outputs(flags), config_path(config)
    chosen = combine(OverlapSettings, config, flags)
    files = overlap_inputs(benchmark, corpus, config, chosen)
    if chosen.get("clean"):
        check_outputs([*outputs.values(), str(chosen["clean"])], files)
    deliver(lambda: heldout.overlap(benchmark, corpus, config=config, **flags), outputs, files)


@app.command()
@with_flags(GapSettings)
def gap(
    results: Annotated[
        str, typer.Argument(help="A table of results, or a folder of lm-evaluation-harness logs.")
    ],
    config: Config = None,
    **flags: Any,
) -> None:
    """Tell which language models do worse on fresh questions than on public ones."""
    from heldout.api.gap import gap_inputs

    outputs, config = take_outputs(flags), config_path(config)
    files = gap_inputs(results, config, combine(GapSettings, config, flags))
    deliver(lambda: heldout.gap(results, config=config, **flags), outputs, files)


@app.command()
@with_flags(SplitSettings, outputs=False)
def split(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the train and test files.")],
    config: Config = None,
    **flags: Any,
) -> None:
    """Write an honest train file and test file, with the values unchanged."""
    from heldout.api.split import write_split

    say(write_split(data, out, config_path(config), flags))


@app.command()
@with_flags(Settings, only=["target", "task", "positive", *Reading.model_fields], outputs=False)
def init(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write.")] = Path(CONFIG_NAME),
    **flags: Any,
) -> None:
    """Draft a commented heldout.toml from what the data shows."""
    from heldout.api.init import write_draft

    write_draft(data, out, flags)
    say([f"Wrote {out}. Read it through, then run: heldout audit {shlex.quote(data)}"])


@app.command()
@with_flags(Gate)
def show(
    report: Annotated[Path, typer.Argument(help="A report saved with --json.")],
    config: Config = None,
    **flags: Any,
) -> None:
    """Print a saved report, and exit by its gate."""
    outputs, config = take_outputs(flags), config_path(config)
    deliver(lambda: heldout.load(report, config=config, **flags), outputs, [report, *filter(None, [config])])


@app.command()
def rules(name: Annotated[str | None, typer.Argument(help="The rule to explain.")] = None) -> None:
    """List the rules, or explain one."""
    from heldout.api.kinds import find_rule
    from heldout.cli.rule_pages import rule_list, rule_page
    from heldout.render.terminal import terminal_text

    print(terminal_text(rule_page(find_rule(name)) if name else rule_list()), end="")
