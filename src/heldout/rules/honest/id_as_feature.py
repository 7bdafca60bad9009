from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.columns import IdColumn


@rule(
    "honest",
    needs=["ids"],
    reads=["importance", "chronology"],
    quantity="drop in R² when the id is shuffled",
    threshold=0.05,
)
def id_as_feature(m: Measurements, threshold: float) -> Outcomes:
    """A row counter or an identifier is among the model's inputs.

    What: An input counts the rows, or gives each row a code or serial number of its own. That is a `note`.
    It is a `warn` when shuffling the column clearly lowers R², or a classifier's Brier skill, by 0.05 or more.
    A measurement that merely
    never repeats is no id, and neither is the declared time column. A number that keeps step with the dates,
    such as the day in a table of one year, is only ever a `note`.

    Why: An id measures nothing. A model that gains from one has learned how the file was put together, and
    new rows will have ids that it has never seen.

    Example: instant counts the rows, and the model leans on it: shuffling it lowers R² by 0.31.

    Remedy: Drop the column. If it stands for time, declare it as the time column.
    """
    return [_outcome(m, found, threshold) for found in m.ids] or Outcome(
        "pass", "No input is a row counter or an identifier."
    )


def _outcome(m: Measurements, found: IdColumn, threshold: float) -> Outcome:
    name, importance = found.column, m.importance.get(found.column)
    if found.follows:
        summary = f"{name} differs in every row, but only because it keeps step with {found.follows}."
        return Outcome("note", summary, [name], importance.mean if importance else None)
    is_time = m.chronology is not None and m.chronology.column == name
    if is_time and m.chronology and m.chronology.evidence == "clock":
        return Outcome("note", f"{name} differs in every row, but only because it tells the time.", [name])
    what = f"{name} {'counts' if found.kind == 'counter' else 'identifies'} the rows"
    remedy = f"Leave it out with {words.flag('drop', name)}"
    remedy += (
        f", or use {words.flag('time', name)} if it stands for time." if found.kind == "counter" else "."
    )
    if importance and importance.mean >= max(threshold, 3 * importance.std):
        drop = f"{m.terms.skill} by {words.number(importance.mean, 2)}"
        summary = f"{what}, and the model leans on it: shuffling it lowers {drop}."
        gist = f"it leans on the id {name}"
        return Outcome(
            "warn", summary, [name], importance.mean, gist, remedy, because=["future-in-train"] * is_time
        )
    summary = f"{what}, so it should be no input." if m.settings.prediction else f"{what}, yet is an input."
    return Outcome("note", summary, [name], importance.mean if importance else None, remedy=remedy)
