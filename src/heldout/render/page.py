"""What a report's page holds, and the parts that every kind of report has."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from heldout.render.blocks import Block, Grid, Paragraph, Scale
from heldout.schema import words
from heldout.schema.findings import SEVERITY, Judgement
from heldout.schema.options import Options

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NEXT_STEPS = 3


@dataclass(frozen=True)
class Chart:
    name: str
    title: str  # its finding
    alt: str  # its content, for those who cannot see it
    draw: Callable[["Axes"], None]
    height: float = 2.5  # inches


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


Part = Block | Gallery | Code | Passages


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
    steps: Sequence[str]
    sections: Sequence[Section]
    scale: Scale | None = None
    cost: str | None = None

    def charts(self) -> Iterator[Chart]:
        galleries = (part for section in self.sections for part in section.parts if isinstance(part, Gallery))
        return (item for gallery in galleries for item in gallery.items if isinstance(item, Chart))


def gallery(*items: Chart | Grid | None) -> list[Part]:
    present = [item for item in items if item]
    return [Gallery(present)] if present else []


def next_steps(record: Judgement) -> list[str]:
    remedies = (finding.remedy for finding, _ in record.told() if finding.is_alarm and finding.remedy)
    return list(dict.fromkeys(remedies))[:_NEXT_STEPS]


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
    )
    gate = "The gate is open." if record.passed else f"The gate is shut: {' '.join(record.reasons)}"
    unused = [
        Paragraph(f"The acceptance of {name} matches no finding now.") for name in record.unused_acceptances
    ]
    return Section("Every check", [Paragraph(gate), *unused, grid])


def command(job: str, sources: Sequence[str], settings: Options) -> Code:
    """The command that repeats a run. A Python object stands as its name in angle brackets."""
    flags = [" ".join(["heldout", job, *map(shlex.quote, sources)])]
    for name, value in settings.model_dump(mode="json", exclude_defaults=True).items():
        if isinstance(value, bool):
            flags.append(f"--{'' if value else 'no-'}{name.replace('_', '-')}")
        elif isinstance(value, dict):
            flags += [words.flag(name, f"{key}={item}") for key, item in value.items()]
        elif isinstance(value, list):
            flags += [words.flag(name, item) for item in ([",".join(value)] if name == "names" else value)]
        else:
            flags.append(words.flag(name, words.exact(value) if isinstance(value, float) else str(value)))
    return Code(" \\\n  ".join(flags))


def versions_sentence(versions: dict[str, str]) -> Paragraph:
    return Paragraph(f"Versions: {', '.join(f'{name} {number}' for name, number in versions.items())}.")
