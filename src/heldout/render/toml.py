"""Proposed settings as a commented heldout.toml."""

import json
import textwrap
from collections.abc import Sequence

from heldout.render.phrases import printable
from heldout.schema.draft import Proposal


def toml_text(proposals: Sequence[Proposal]) -> str:
    lines = ["# Settings for heldout. Flags override them; `heldout audit --help` lists them all."]
    for proposal in proposals:
        # JSON's strings, numbers and lists are valid TOML, but for one character that TOML wants escaped.
        value = json.dumps(proposal.value, ensure_ascii=False).replace("\x7f", "\\u007f")
        lines += [
            "",
            *textwrap.wrap(printable(proposal.why), 100, initial_indent="# ", subsequent_indent="# "),
        ]
        lines.append(f"{'' if proposal.active else '# '}{proposal.setting} = {value}")
    return "\n".join(lines) + "\n"
