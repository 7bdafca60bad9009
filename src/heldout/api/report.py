"""The report that users hold."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from heldout._collector import collecting_seldom
from heldout.api import records
from heldout.api.config import combine
from heldout.api.fields import Fields
from heldout.api.files import PathLike, check_outputs, existing, write_texts
from heldout.api.keywords import GateKeywords
from heldout.api.kinds import every_rule, kind_named
from heldout.api.own_rules import OwnRule, outcome_of
from heldout.render.blocks import Block
from heldout.render.junit import junit_text
from heldout.render.markdown import markdown_text
from heldout.render.phrases import printable
from heldout.render.sarif import sarif_text
from heldout.render.terminal import WIDTH, terminal_text
from heldout.schema.exceptions import HeldoutError
from heldout.schema.findings import Judgement
from heldout.schema.gate import Gate

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from heldout.jobs.live import Live
    from heldout.render.page import Page

_FORMS = {
    ".json": "json",
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".xml": "junit",
    ".txt": "text",
    ".sarif": "sarif",
}


class Report(Fields):
    """A verdict with its evidence. Each JSON field is an attribute: `report.metrics["rmse"].value`.

    `audit`, `compare`, `gap`, `overlap` and `load` return one. Printing it gives the terminal's text, and a
    notebook shows the page. `report.verdict` is `pass`, `warn` or `fail`, and `report.summary` is its sentence.

    `report.passed` tells whether the gate is open. The command exits with 0 if so, and with 1 if not.
    """

    _loaded_from: Sequence[Path] = ()

    def __init__(
        self, record: Judgement, inputs: Sequence[PathLike] = (), live: "Live | None" = None
    ) -> None:
        self._record, self._inputs, self._live = record, tuple(existing(inputs)), live

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_live": None}  # A model may not pickle, and rows may be private.

    if not TYPE_CHECKING:  # or else a type checker would accept any name

        def __getattr__(self, name):
            if name.startswith("_") or name not in type(self._record).model_fields:
                raise AttributeError(f"A report has no '{name}'.")
            return getattr(self._record, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *type(self._record).model_fields})

    def __repr__(self) -> str:
        return self._text()

    def check(self, **gate: Unpack[GateKeywords]) -> None:
        """Raise an AssertionError that says why, unless the gate is open. Gate settings may be given anew."""
        __tracebackhide__ = True
        record = records.regated(self._record, gate)
        if not record.passed:
            raise AssertionError(
                "\n".join(map(printable, [record.summary, *(f"- {why}" for why in record.reasons)]))
            )

    def rows(self) -> "pl.DataFrame":
        """The scored test rows, as a Polars frame with `row`, `fold`, `actual` and `predicted`.

        `row` is the position, from 0, in the table that you gave; with `test`, in that one. A comparison has
        the challenger's predictions as `predicted`, and adds `champion`.

        With classes, `actual` and `predicted` are labels, and `probability` or `score` is the positive class's.
        Three or more have a column each, such as `probability_setosa`.
        """
        rows: pl.DataFrame = self._live_part("rows")
        return rows.sort("row")

    @property
    def fitted(self) -> Any:
        """The model that was scored, with its `predict`. With folds, a list of one for each fold.

        Your own estimator is never changed: where heldout fitted it, this is the clone. With
        `prediction_scale` it still predicts on that scale, whereas a built-in model converts back. A built-in
        classifier also has `predict_proba` and `classes_`.
        """
        return self._live_part("fitted")

    def _live_part(self, name: str) -> Any:
        if self._live is None:
            raise HeldoutError(
                "Rows and a fitted model are kept only by the report that `audit` or `compare` returns, and "
                "are never saved. Run it again to get them."
            )
        if isinstance(part := getattr(self._live, name), HeldoutError):
            raise HeldoutError(str(part))
        return part

    def _under(self, rules: Mapping[str, OwnRule]) -> "Report":
        """Judged by the user's own rules too."""
        if not rules:
            return self
        said = tuple(outcome_of(name, rule, self) for name, rule in rules.items())
        record = records.judged(self._record.kind, self._record.model_copy(update={"own_rules": said}))
        return Report(record, self._inputs, self._live)

    def to_dict(self) -> dict[str, Any]:
        """The JSON as dictionaries, lists and plain values."""
        return self._record.model_dump(mode="json")

    def to_json(self) -> str:
        """Strict JSON, the same for the same data, settings and seed."""
        return self._record.model_dump_json(indent=2) + "\n"

    def to_html(self) -> str:
        """One self-contained page, with no scripts."""
        from heldout.render.html import html_page

        return html_page(self._page())

    def to_markdown(self) -> str:
        """The report as Markdown, for a pull request."""
        return markdown_text(self._blocks())

    def tables(self) -> "dict[str, pl.DataFrame]":
        """The report's lists, such as its findings, metrics and slices, as Polars frames."""
        from heldout.render.frames import frames

        return frames(self._record)

    def charts(self) -> "dict[str, Figure]":
        """The page's charts, and those that it leaves out for showing little, as matplotlib figures."""
        from heldout.render.charts import figure

        return {chart.name: figure(chart, titled=True) for chart in self._page().charts()}

    def save(self, path: PathLike) -> None:
        """Write the report in the form that the file's extension names. No input is ever written over.

        That is `.json`, `.html`, `.md`, `.xml` for JUnit, `.sarif`, or `.txt`.
        Only JSON can be opened again, with `load`.
        """
        form = _FORMS.get(Path(path).suffix.lower())
        if form is None:
            raise HeldoutError(
                f"Cannot tell what to write to {path}. End its name in one of {', '.join(_FORMS)}."
            )
        self._write({form: Path(path)})

    def _repr_html_(self) -> str:
        from heldout.render.html import framed

        return framed(self.to_html())

    def _blocks(self) -> list[Block]:
        return kind_named(self._record.kind).blocks(self._record)

    def _page(self) -> "Page":
        return kind_named(self._record.kind).page(self._record)

    def _text(self, *, colour: bool = False, width: int = WIDTH) -> str:
        return terminal_text(self._blocks(), colour=colour, width=width)

    def _sarif(self) -> str:
        record, titles = self._record, {name: rule.title for name, rule in every_rule().items()}
        score, audit = getattr(record, "score", None), getattr(record, "audit", None)
        findings = [*record.findings, *(audit.findings if audit else ())]
        return sarif_text(findings, titles, version("heldout"), score and score.place)

    @collecting_seldom()
    def _write(self, paths: Mapping[str, Path]) -> None:
        check_outputs(paths.values(), self._inputs)
        # Only JSON holds the whole report, so only JSON may take the place of the file that it came from.
        check_outputs([path for form, path in paths.items() if form != "json"], self._loaded_from)
        forms = {
            "junit": lambda: junit_text(self._record, self._record.kind),
            "json": self.to_json,
            "html": self.to_html,
            "markdown": self.to_markdown,
            "text": self._text,
            "sarif": self._sarif,
        }
        write_texts({path: forms[form]() for form, path in paths.items()})


def load(path: PathLike, *, config: PathLike | None = None, **gate: Unpack[GateKeywords]) -> Report:
    """Open a saved JSON report. It needs neither the data nor the model, and runs no code.

    Gate settings, such as `fail_on`, judge its measurements again in place of the ones that it was made with.
    """
    record = records.regated(records.read(Path(path)), combine(Gate, config, gate))
    report = Report(record, [config] if config else [])
    report._loaded_from = existing([path])
    return report
