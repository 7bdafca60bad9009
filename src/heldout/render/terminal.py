"""Blocks for a terminal: at most 80 columns, and nothing said by colour alone."""

import io
from collections.abc import Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from heldout.render.blocks import Answer, Banner, Block, Bullets, Findings, Grid, Heading, Paragraph, Scale
from heldout.render.flags import with_flags_apart
from heldout.render.phrases import printable

WIDTH = 80
_SCALE_LENGTH = 48
_SYMBOLS = {"floor": "├", "model": "●", "honest": "●", "flattered": "×", "baseline": "┤"}
_SYMBOLS |= {"reference": "┤", "estimated": "○", "measured": "●"}
_GLUE = "\u2800"  # stands for a space at which no line may break; Rich breaks at every real one
_COLOURS = {
    "no": "red",
    "partly": "yellow",
    "unknown": "yellow",
    "yes": "green",
    "fail": "red",
    "keep": "red",
    "warn": "yellow",
    "note": "cyan",
    "pass": "green",
    "promote": "green",
}


def terminal_text(blocks: Sequence[Block], *, colour: bool = False, width: int = WIDTH) -> str:
    screen = io.StringIO()
    console = Console(
        file=screen,
        width=min(width, WIDTH),
        height=25,
        force_terminal=colour,
        force_jupyter=False,
        color_system="standard" if colour else None,
    )
    previous: Block | None = None
    for block in blocks:
        if isinstance(block, Findings) and not block.told:
            continue
        if previous and not isinstance(previous, Heading):
            console.print()
        for part in _parts(block):
            console.print(part)
        previous = block
    return "".join(f"{line.rstrip()}\n" for line in screen.getvalue().replace(_GLUE, " ").splitlines())


def _parts(block: Block) -> list[RenderableType]:
    match block:
        case Banner(status, summary, subject, title):
            label = _text(status.upper(), f"bold {_COLOURS.get(status, '')}")
            heading = [*([_text(title, "bold")] if title else []), *(_text(line, "dim") for line in subject)]
            return [*heading, "", _hanging([(label, _text(summary, "bold"))], 2)]
        case Answer(question, kind, text, detail):
            said = Text.assemble(
                _text(f"{question} ", "bold"), _text(text, _COLOURS[kind]), _text(f" {detail}")
            )
            return [_indented(said)]
        case Heading(text):
            return [_text(text, "bold underline")]
        case Paragraph(text):
            return [_indented(_text(text))]
        case Bullets(items):
            return [_indented(_hanging([(_text("-"), _text(item)) for item in items], 1))]
        case Grid():
            return [_indented(_grid(block))]
        case Scale():
            return [_indented(_text(line)) for line in _scale(block)]
        case Findings():
            return [_indented(_findings(block))]


def _text(text: str, style: str = "") -> Text:
    # Text, unlike a string, is never read as markup.
    pieces = with_flags_apart(printable(text))
    return Text(
        "".join(piece.replace(" ", _GLUE) if is_flag else piece for piece, is_flag in pieces),
        style,
        overflow="fold",
    )


def _indented(part: RenderableType) -> Padding:
    return Padding(part, (0, 0, 0, 2), expand=False)


def _hanging(rows: Sequence[tuple[Text, RenderableType]], gap: int) -> Table:
    table = Table.grid(padding=(0, gap))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _grid(grid: Grid) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim", show_header=bool(grid.header))
    for position, name in enumerate(grid.header):
        table.add_column(
            _text(name), justify="right" if grid.is_figure(position) else "left", overflow="fold"
        )
    for row in grid.rows:
        table.add_row(*map(_text, row))
    return table


def _scale(scale: Scale) -> list[str]:
    start = f"{scale.title}  {'' if scale.start else '0 '}"
    line = ["─"] * min(_SCALE_LENGTH, max(_SCALE_LENGTH // 2, WIDTH - 2 - len(start)))
    for mark in sorted(scale.marks, key=lambda mark: mark.name in {"model", "honest"}):
        line[round(scale.place(mark) * (len(line) - 1))] = _SYMBOLS[mark.name]
    legend = "   ".join(
        f"{_SYMBOLS[mark.name]} {mark.name} {mark.text}".replace(" ", _GLUE) for mark in scale.marks
    )
    return [start + "".join(line), legend]


def _findings(findings: Findings) -> Table:
    rows: list[tuple[Text, RenderableType]] = []
    for finding, consequences in findings.told:
        rows.append((_text(finding.status, _COLOURS.get(finding.status, "")), _text(finding.rule, "bold")))
        rows.append((Text(), _text(finding.summary)))
        lines = [(_text("↳"), _text(f"{child.rule}: {child.summary}")) for child in consequences]
        if finding.is_alarm and finding.remedy:
            lines.append((_text("→"), _text(finding.remedy)))
        if lines:
            rows.append((Text(), _hanging(lines, 1)))
    return _hanging(rows, 2)
