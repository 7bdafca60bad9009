"""The report that users hold."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heldout.api import records
from heldout.api.config import combine
from heldout.api.files import PathLike, check_outputs, write_texts
from heldout.api.kinds import kind_named
from heldout.render.blocks import Block
from heldout.render.junit import junit_text
from heldout.render.markdown import markdown_text
from heldout.render.phrases import printable
from heldout.render.terminal import WIDTH, terminal_text
from heldout.schema.exceptions import HeldoutError
from heldout.schema.findings import Finding, Judgement, Verdict
from heldout.schema.gate import Gate

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from heldout.render.page import Page

_FORMS = {
    ".json": "json",
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".xml": "junit",
    ".txt": "text",
}


class Report:
    """A verdict with its evidence. Each JSON field is an attribute: `report.metrics["rmse"].value`."""

    def __init__(self, record: Judgement, inputs: Sequence[Path] = ()) -> None:
        self._record, self._inputs = record, tuple(inputs)

    @property
    def verdict(self) -> Verdict:
        return self._record.verdict

    @property
    def passed(self) -> bool:
        """Whether the gate is open. The command exits with 0 if so, and with 1 if not."""
        return self._record.passed

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self._record.findings

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in type(self._record).model_fields:
            raise AttributeError(f"A report has no '{name}'.")
        return getattr(self._record, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *type(self._record).model_fields})

    def __repr__(self) -> str:
        return self._text()

    def check(self, **gate: Any) -> None:
        """Raise an AssertionError that says why, unless the gate is open. Gate settings may be given anew."""
        __tracebackhide__ = True
        record = records.regated(self._record, gate)
        if not record.passed:
            raise AssertionError(
                "\n".join(map(printable, [record.summary, *(f"- {why}" for why in record.reasons)]))
            )

    def to_dict(self) -> dict[str, Any]:
        return self._record.model_dump(mode="json")

    def to_json(self) -> str:
        """Strict JSON, the same for the same data, settings and seed."""
        return self._record.model_dump_json(indent=2) + "\n"

    def to_html(self) -> str:
        """One self-contained page, with no scripts."""
        from heldout.render.html import html_page

        return html_page(self._page())

    def to_markdown(self) -> str:
        return markdown_text(self._blocks())

    def tables(self) -> "dict[str, pl.DataFrame]":
        """The report's lists, such as its findings, metrics and slices, as Polars frames."""
        from heldout.render.frames import frames

        return frames(self._record)

    def charts(self) -> "dict[str, Figure]":
        """The page's charts, as matplotlib figures."""
        from heldout.render.charts import figure

        return {chart.name: figure(chart, titled=True) for chart in self._page().charts()}

    def save(self, path: PathLike) -> None:
        """Write the report in the form that the file's extension names."""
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

    def _write(self, paths: Mapping[str, Path]) -> None:
        check_outputs(paths.values(), self._inputs)
        forms = {
            "junit": lambda: junit_text(self._record, self._record.kind),
            "json": self.to_json,
            "html": self.to_html,
            "markdown": self.to_markdown,
            "text": self._text,
        }
        write_texts({path: forms[form]() for form, path in paths.items()})


def load(path: PathLike, *, config: PathLike | None = None, **gate: Any) -> Report:
    """Open a saved JSON report. It needs neither the data nor the model, and runs no code.

    Gate settings, such as `fail_on`, judge its measurements again in place of the ones that it was made with.
    """
    return Report(records.regated(records.read(Path(path)), combine(Gate, config, gate)))
