"""The command-line flags in a sentence, which no layout may break."""

import re

_VALUE = r"""(?:'[^']*'(?:"'"'[^']*')*|(?!--)[\w@%+=:,./-]*[\w%/])"""
_FLAG = re.compile(rf"(?<![^\s(])(--no-[a-z-]+|--trust-model|--[a-z][a-z-]*(?: {_VALUE})?)")


def with_flags_apart(text: str) -> list[tuple[str, bool]]:
    """Its pieces, and whether each is a flag with its value."""
    return [(piece, at % 2 == 1) for at, piece in enumerate(_FLAG.split(text)) if piece]
