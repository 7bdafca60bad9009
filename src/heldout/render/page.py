"""What a report's page holds, and the parts that every kind of report has."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from heldout.render.blocks import Answer, Block, Grid, Paragraph, Scale
from heldout.schema import words
from heldout.schema.findings import SEVERITY, Finding, Judgement

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CONSEQUENCES = {
    "inflated-score": "the score is flattered",
    "no-better-than-baseline": "it does not beat the baseline",
}


@dataclass(frozen=True)
class Chart:
    name: str
    title: str  # its finding
    alt: str  # its content, for those who cannot see it
    draw: Callable[["Axes"], None]
    height: float = 2.5  # inches
    rules: Sequence[str] = ()  # whose findings it is evidence for


@dataclass(frozen=True)
class Gallery:
    """Charts or small tables, side by side where there is room."""

    items: Sequence[Chart | Grid]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Passages:
    """Two texts side by side. Each is a list of pieces, and whether to mark the piece."""

    caption: str
    sides: Sequence[tuple[str, Sequence[tuple[str, bool]]]]  # a heading, and the pieces


@dataclass(frozen=True)
class Folded:
    """Detail that opens on request."""

    title: str
    parts: Sequence["Part"]


@dataclass(frozen=True)
class Told:
    finding: Finding
    parts: Sequence["Part"] = ()  # its evidence


Part = Block | Gallery | Code | Passages | Folded | Told


@dataclass(frozen=True)
class Step:
    """A problem, what follows from it, and its remedy."""

    rule: str
    problem: str
    remedy: str | None
    consequences: Sequence[tuple[str, str]] = ()  # a rule, and its clause


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[Part]
    status: str | None = None
    answer: str | None = None


@dataclass(frozen=True)
class Page:
    """Everything before `sections` is the first screen, and uses no term of statistics."""

    status: str
    summary: str
    subject: Sequence[str]
    sentences: Sequence[str]
    steps: Sequence[Step]
    sections: Sequence[Section]
    scale: Scale | None = None
    cost: str | None = None
    title: str | None = None
    is_grave: bool = False  # it wears the colour of a failure, whatever its status
    answers: Sequence[Answer] = ()
    spare_charts: Sequence[Chart] = ()  # that would show little here, but that a program may ask for

    def charts(self) -> Iterator[Chart]:
        for section in self.sections:
            yield from _charts_in(section.parts)
        yield from self.spare_charts


def _charts_in(parts: Sequence[Part]) -> Iterator[Chart]:
    for part in parts:
        if isinstance(part, Gallery):
            yield from (item for item in part.items if isinstance(item, Chart))
        elif isinstance(part, Folded | Told):
            yield from _charts_in(part.parts)


def gallery(*items: Chart | Grid | None) -> list[Part]:
    present = [item for item in items if item]
    return [Gallery(present)] if present else []


def folded(title: str, parts: Sequence[Part]) -> list[Part]:
    return [Folded(title, parts)] if parts else []


def in_told_order(record: Judgement) -> list[Finding]:
    """Each cause is followed by what follows from it."""
    return [each for finding, children in record.told() for each in (finding, *children)]


def told(record: Judgement) -> list[Part]:
    """The findings of a page that has one section for them all."""
    return [Told(finding) for finding in (*in_told_order(record), *(f for f in record.findings if f.broken))]


def next_steps(record: Judgement) -> list[Step]:
    """Every alarm is among them, as a problem or as what follows from one."""
    steps = [
        Step(
            finding.rule,
            f"{words.opening(finding.gist)}." if finding.gist else finding.summary,
            finding.remedy,
            [(child.rule, _consequence(child)) for child in children if child.is_alarm],
        )
        for finding, children in record.told()
        if finding.is_alarm
    ]
    return steps + [Step(f.rule, f"The check {f.rule} broke.", None) for f in record.findings if f.broken]


def _consequence(finding: Finding) -> str:
    return finding.gist or _CONSEQUENCES.get(finding.rule) or finding.rule.replace("-", " ")


def rules_section(record: Judgement) -> Section:
    def figure(value: float | None) -> str:
        return (
            "–" if value is None else f"{value:,.0f}" if value % 1 == 0 else words.number(round(value, 6), 2)
        )

    rows = [
        [f.rule, f.status, f.summary, f.quantity or "", figure(f.observed), figure(f.threshold)]
        for f in sorted(record.findings, key=lambda finding: -SEVERITY[finding.status])
    ]
    grid = Grid(
        ["Rule", "Status", "Finding", "Measure", "Observed", "Threshold"],
        rows,
        text_columns=4,
        status_column=1,
        links={f.rule: f"finding-{f.rule}" for f in record.findings if f.is_shown or f.broken},
    )
    gate = f"The gate is shut: {' '.join(record.reasons)}"
    if record.passed:
        gate = "The gate is open, so a pipeline would go on." + " To stop at a warning: --fail-on warn." * (
            record.verdict == "warn"
        )
    unused = [
        Paragraph(f"The acceptance of {name} matches no finding now.") for name in record.unused_acceptances
    ]
    return Section(
        "Every check", [Paragraph(gate), *unused, Folded(f"All {len(rows)}, with their thresholds", [grid])]
    )


def versions_sentence(versions: dict[str, str]) -> Paragraph:
    return Paragraph(f"Versions: {', '.join(f'{name} {number}' for name, number in versions.items())}.")
