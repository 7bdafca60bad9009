"""Blocks as Markdown for a pull request: the verdict in view, and the evidence folded away."""

import re
from collections.abc import Sequence

from heldout.render.blocks import Answer, Banner, Block, Bullets, Findings, Grid, Heading, Paragraph, Scale
from heldout.render.flags import with_flags_apart
from heldout.render.phrases import printable

_MARKUP = re.compile(r"[\\`*_\[\]<>|#$&~@]|^[-+=]|(?<=:)/(?=/)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def markdown_text(blocks: Sequence[Block]) -> str:
    fold = next((index for index, block in enumerate(blocks) if isinstance(block, Heading)), len(blocks))
    parts = [_block(block) for block in blocks]
    if parts[fold:]:
        parts = [*parts[:fold], "<details>\n<summary>Evidence</summary>", *parts[fold:], "</details>"]
    return "\n\n".join(filter(None, parts)) + "\n"


def _escaped(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(text)))


def _with_code(text: str) -> str:
    pieces = with_flags_apart(printable(text))
    return "".join(
        f"`{piece}`" if is_flag and "`" not in piece else _escaped(piece) for piece, is_flag in pieces
    )


def _block(block: Block) -> str:
    match block:
        case Banner(status, summary, subject, title):
            heading = f"## {_escaped(title)}\n\n" if title else ""
            return f"{heading}### {status.upper()}: {_escaped(summary)}\n\n{_escaped(' · '.join(subject))}"
        case Answer(question, _, text, detail):
            return f"**{question}** {_escaped(f'{text} {detail}'.strip())}"
        case Heading(text):
            return f"#### {_escaped(text)}"
        case Paragraph(text):
            return _escaped(text)
        case Bullets(items):
            return "\n".join(f"- {_escaped(item)}" for item in items)
        case Scale(title, marks):
            return _escaped(f"{title}: {' · '.join(f'{mark.name} {mark.text}' for mark in marks)}")
        case Grid():
            return _table(block)
        case Findings():
            return _findings(block)


def _table(grid: Grid) -> str:
    rule = ["--:" if grid.is_figure(position) else "---" for position in range(len(grid.header))]
    header, *rows = ([_escaped(cell) for cell in row] for row in (grid.header, *grid.rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def _findings(findings: Findings) -> str:
    lines = []
    for finding, consequences in findings.told:
        lines.append(f"- **{finding.status}** `{finding.rule}`: {_escaped(finding.summary)}")
        lines += [f"  - `{child.rule}`: {_escaped(child.summary)}" for child in consequences]
        if finding.is_alarm and finding.remedy:
            lines.append(f"  - *Next:* {_with_code(finding.remedy)}")
    return "\n".join(lines)
