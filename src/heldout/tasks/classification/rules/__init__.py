"""The shared rules, with those that only classes have in their places."""

from heldout.rules.shared import GOOD, HONEST, LEARNED, WRONG

RULES = (
    *HONEST,
    *GOOD,
    *WRONG,
    *LEARNED,
)
