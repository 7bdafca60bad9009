"""Which of a script's scores is its result, and what model and rows stand behind it."""

from heldout.scripts.scoring.result import find_evaluation

__all__ = ["find_evaluation"]
