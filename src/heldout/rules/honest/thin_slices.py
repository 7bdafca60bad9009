from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.slices import ENOUGH_ROWS, ThinSlice

_FEWEST_UNSEEN = 10


@rule("honest", needs=["thin_slices"], quantity="share of test rows with an unseen level", threshold=0.05)
def thin_slices(m: Measurements, threshold: float) -> Outcomes:
    """Some kinds of row are too rare to judge, or were never seen in training.

    What: A level of a category or of a number with few values, or a pair of such levels, has under five
    test rows or no training rows. That is a `note`. It is a `warn` when at least 5% of the test rows have a
    category's level that training lacks, and that is over three times what its rare levels account for.

    Why: The model can only guess at a level that it has not seen, and a score says little about a kind of
    row that was hardly tested.

    Example: Too few test rows to judge: model year = 82 with origin = 2 (2 test rows).

    Remedy: Add rows of those kinds, or merge rare levels.
    """
    if not m.thin_slices:
        return Outcome("pass", f"No level has under {ENOUGH_ROWS} test rows or is new to the model.")
    if alarms := [_alarm(thin) for thin in m.thin_slices if _matters(m, thin, threshold)]:
        return alarms
    told = [next((thin for thin in m.thin_slices if len(thin.columns) == size), None) for size in (1, 2)]
    shown = [thin for thin in told if thin]
    sentences = [
        f"{lead}: {'; '.join(parts)}."
        for lead, unseen in (("Not seen in training", True), ("Too few test rows to judge", False))
        if (parts := [_brief(thin) for thin in shown if bool(thin.unseen_rows) == unseen])
    ]
    columns = [name for thin in shown for name in thin.columns]
    return Outcome("note", " ".join(sentences), columns, shown[0].unseen_share)


def _matters(m: Measurements, thin: ThinSlice, threshold: float) -> bool:
    is_category = len(thin.columns) == 1 and m.data.columns[thin.columns[0]].type == "category"
    beyond_chance = thin.unseen_rows >= _FEWEST_UNSEEN and thin.unseen_share > 3 * thin.expected_share
    return is_category and beyond_chance and thin.unseen_share >= threshold


def _alarm(thin: ThinSlice) -> Outcome:
    (name,) = thin.columns
    example = f"{', such as' if thin.unseen_levels > 1 else ':'} {thin.example[0]}" if thin.example else ""
    return Outcome(
        "warn",
        f"{words.percent(thin.unseen_share)} of test rows have a value of {name} that no training row has{example}.",
        thin.columns,
        thin.unseen_share,
        gist=f"it never saw some values of {name}",
        remedy=f"Train on rows with those values of {name}, or merge them into known ones.",
    )


def _brief(thin: ThinSlice) -> str:
    levels = thin.unseen_levels or thin.thin_levels
    noun = "value" if len(thin.columns) == 1 else "combination"
    if not thin.example:
        return f"{words.count(levels, noun)} of {words.listing(thin.columns)}"
    named = " with ".join(f"{name} = {value}" for name, value in zip(thin.columns, thin.example, strict=True))
    more = f" and {words.count(levels - 1, f'other {noun}')}" if levels > 1 else ""
    return f"{named} ({words.count(thin.example_rows, 'test row')}){more}"
