"""Whether two texts with the same words have the same arithmetic between them. The scan sees only words."""

import re
import unicodedata
from collections.abc import Iterator

from heldout.contamination.matching.words import Words

_PIECE = re.compile(r"([\W_]*)(.*)", re.DOTALL)
_FOLDED = str.maketrans("\u00d7\u00b7\u22c5\u2217\u00f7\u2215\u2044\u2212\u2010\u2013\u2014", "****///----")
_SPELLED = {"<=": "≤", ">=": "≥", "!=": "≠", "==": "=", "**": "^", "+/-": "±", "--": "-"}
_OPERATOR = re.compile(r"[-+*/^=<>≤≥≠±]")
# Bullets, quoted lines, rules, arrows and Markdown's emphasis.
_LAYOUT = re.compile(r"\n\s*(?:[-+*>=#]+\s+)+|[-=]+>|(?<![\s*])\*+(?=[\s.,:;?!])|(?<=\s)\*+(?![\s*])")
# Prose has hyphens and slashes too, so those are operators only between operands, or as a number's sign.
_NEVER_PROSE = re.compile("[+^=<>≤≥≠±\u00d7\u00f7\u2212]| \\* ")
_ALSO_PROSE = re.compile("[-*/\u00b7\u22c5\u2217\u2215\u2044]")
_OPERAND = re.compile("[a-z\u03b1-\u03c9]|.*\\d.*", re.IGNORECASE)
_SIGN = re.compile(r"[\s(\[{]-\$?\Z")


def same_operators(items: Words, row: int, words: Words, start: int) -> bool:
    """`words` has all the words of the item, from `start` on."""
    first, size = int(items.firsts[row]), int(items.sizes[row])
    if _between(items, first, first + size - 1) == _between(words, start, start + size - 1):
        return True
    own, other = _pieces(items, first, size), _pieces(words, start, size)
    (_, before), _ = next(own), next(other)
    for (gap, word), (other_gap, _) in zip(own, other, strict=True):
        if gap != other_gap and _differ((gap, other_gap), before, word):
            return False
        before = word
    return True


def _between(words: Words, after: int, last: int) -> bytes:
    return words.documents.data[words.ends[after] if after >= 0 else 0 : words.ends[last]]


def _pieces(words: Words, start: int, size: int) -> Iterator[tuple[str, str]]:
    """What stands before each word, and the word."""
    for at in range(start, start + size):
        yield _PIECE.findall(_between(words, at - 1, at).decode())[0]


def _differ(gaps: tuple[str, str], before: str, after: str) -> bool:
    written = [unicodedata.normalize("NFKC", gap) for gap in gaps]
    plain = [_LAYOUT.sub(" ", gap) for gap in written]
    # What looks like layout may be an operator after a line break, so either reading may agree.
    if any(_operators(first) == _operators(second) for first, second in (written, plain)):
        return False
    in_sum = _OPERAND.fullmatch(before) and _OPERAND.fullmatch(after)
    return any(
        _NEVER_PROSE.search(gap)
        or (in_sum and _ALSO_PROSE.search(gap))
        or (after[:1].isdigit() and _SIGN.search(gap))
        for gap in plain
    )


def _operators(gap: str) -> list[str]:
    gap = gap.translate(_FOLDED)
    for spelling, operator in _SPELLED.items():
        gap = gap.replace(spelling, operator)
    return _OPERATOR.findall(gap)
