"""What no check of a table can see, and so what a pass does not vouch for."""

from heldout.schema.audit import Measurements
from heldout.schema.data import ModelInfo


def is_opaque(m: Measurements, *models: ModelInfo) -> bool:
    """Whether no clone could show which rows a model learned from."""
    return any(model.is_column for model in models) or bool(
        m.exposure and (m.exposure.plausibility or m.exposure.untold)
    )


def not_checked(m: Measurements, *models: ModelInfo) -> tuple[str, ...]:
    sentences = [
        "Whether columns were chosen, encoded or filled in, or the model was tuned, with the help of the test rows.",
        "Whether every input is known at the time of prediction.",
    ]
    if is_opaque(m, *models):
        sentences.append(
            "Which rows the model learned from: only a score far too good would show test rows among them."
        )
    if not m.split.train_rows:
        sentences.append(
            "Whether the test rows repeat the training rows, or come before them: none were given."
        )
    return tuple(sentences)
