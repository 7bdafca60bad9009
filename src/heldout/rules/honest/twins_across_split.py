from collections.abc import Iterator

from heldout.rules.honest.damage import (
    MATTERS,
    both_aucs,
    damage_sentence,
    find_inflation,
    honest_flags,
    inflates,
    refitted,
    seems_to_matter,
)
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.twins import MANY_COPIES, Twins

_SWALLOWED = 0.2


@rule(
    "honest",
    needs=["twins", "other_twins"],
    reads=["panel", "chronology", "inflation", "metrics"],
    quantity="test rows with a twin in training",
    threshold=0,
)
def twins_across_split(m: Measurements, threshold: float) -> Outcomes:
    """The same thing is in both the training and the test rows.

    What: Rows are twins when their `same` columns match and their `close` columns are within tolerance.
    Declared twins on both sides of the split are a `fail`. heldout also looks for copied rows, nearly
    identical rows, and columns or parts of an id that identify a recurring thing. Those are a `warn` if they
    measurably inflate the score, and else a `note`. A thing that recurs across a split in time is a `note`,
    since predicting its future is the job; if each has one row for each time, it proposes `series`.
    So is an ordinary category, such as a neighbourhood, on whose new
    values the error would rise. A table that is mostly one repeated row is a `warn`. So is a test of which a
    third or more are copies, if they seem to flatter the score, even where that could be chance. For classes it is
    enough that they flatter a random forest: the test could not tell a model that learns from one that recalls.

    Why: A model can recall a thing that it has seen. The score then says how well it remembers, not how
    well it will do on new things.

    Example: One car is listed for 1970 and again for 1971, and a random split trains on one row and tests
    on the other.

    Remedy: Declare the thing with `same`, and split by group so that each stays on one side.
    """
    assert m.twins is not None
    besides = [*_one_row(m, m.twins), *(found for twins in m.other_twins for found in _category(m, twins))]
    besides = [*_panel(m), *besides]
    if m.twins.source == "none":
        nothing = "No copied rows, and no id whose values recur."
        nothing = "A forecast meets its series again by design." if m.forecast else nothing
        return besides or Outcome("pass", nothing, observed=0)
    # Beside declared twins, and for near-copies beside plainer ones, more is worth words only if it does harm.
    is_declared = m.twins.source == "declared"
    others = [
        twins
        for twins in m.other_twins
        if inflates(m, find_inflation(m, twins.source, twins.columns))
        or twins.source == "copies"
        or (twins.source == "key" and not is_declared)
    ]
    recurring = m.panel.columns if m.panel and m.is_forecast else None
    told = [twins for twins in (m.twins, *others) if twins.source != "key" or twins.columns != recurring]
    return [*(_judge(m, twins, threshold) for twins in told), *besides]


def _panel(m: Measurements) -> Iterator[Outcome]:
    if m.panel and (m.is_forecast or not m.split.train_rows):
        flags = f"{words.flag('series', *m.panel.columns)} --horizon STEPS"
        score = m.panel.baseline_score
        past = "" if score is None else f": {m.panel.baseline} has {m.metric_name} {m.score(score)}"
        yield Outcome(
            "note",
            f"This looks like {m.panel.series:,} series, with one row for each {words.listing(m.panel.columns)} and "
            f"{m.settings.time}. Meeting them again is no leak, but a constant is then far too easy to beat{past}. "
            f"To judge it as a forecast, against each series' own past: {flags}.",
            m.panel.columns,
        )


def _one_row(m: Measurements, twins: Twins) -> Iterator[Outcome]:
    if twins.one_row:
        yield Outcome(
            "warn",
            f"The table is mostly one repeated row: {twins.one_row:,} of its {m.data.rows:,} rows are the same "
            "in the target and in every input.",
            observed=twins.one_row,
            gist="most of the table is one repeated row",
            remedy="Remove the repeats if they are a slip. If they are real, judge the model on the other rows.",
        )


def _category(m: Measurements, twins: Twins) -> Iterator[Outcome]:
    inflation = find_inflation(m, "category", twins.columns) if twins.source == "category" else None
    if inflation and inflation.hidden.value >= MATTERS:
        name = words.listing(twins.columns)
        yield Outcome(
            "note",
            f"{name} looks like an ordinary category, so meeting its values again is no leak. "
            f"{refitted(inflation)}, {m.metric_name} is {m.score(inflation.reported)} on known ones and "
            f"{m.score(inflation.honest)} on a new {name}{both_aucs(m, inflation)}. {_remedy(m, twins)}",
            twins.columns,
            twins.test_rows,
        )


def _judge(m: Measurements, twins: Twins, threshold: float) -> Outcome:
    columns = twins.columns if twins.source in {"declared", "key"} else ()
    found = _what_was_found(m, twins)
    found = f"In a sample of the rows: {found}" if twins.sample_rows else found
    if twins.test_rows <= threshold:
        summary = f"{found} None is on both sides of the split."
        return Outcome("note" if _chaining(m, twins) else "pass", summary, columns, twins.test_rows)
    tested = twins.sample_rows or m.split.planned_rows
    have = "has" if twins.test_rows == 1 else "have"
    summary = f"{found} {twins.test_rows:,} of the {tested:,} test rows {have} a twin: {_twin(m, twins)}."
    if m.is_forecast and twins.source != "copies":
        return Outcome(
            "note", f"{summary} Across a split in time, that is no leak.", columns, twins.test_rows
        )
    counted, summary = summary, f"{summary} {damage_sentence(m, twins.source, twins.columns)}".strip()
    remedy = _remedy(m, twins)
    if twins.source == "declared":
        gist = _gist(twins)
        return Outcome("fail", summary, columns, twins.test_rows, gist, remedy)
    inflation = find_inflation(m, twins.source, twins.columns)
    if inflates(m, inflation):
        return Outcome("warn", summary, columns, twins.test_rows, _gist(twins), remedy)
    if inflation and (forest := inflation.flexible) and inflates(m, forest):
        summary += (
            f" But this test rewards memory: {forest.stand_in} scores {m.score(forest.reported)} with the copies "
            f"and {m.score(forest.honest)} without them{both_aucs(m, forest)}."
        )
        return Outcome("warn", summary, columns, twins.test_rows, _gist(twins), remedy)
    are_many_copies = twins.source == "copies" and twins.test_rows >= MANY_COPIES * tested
    if are_many_copies and inflation and seems_to_matter(m, inflation):
        summary = (
            f"{counted} In refits they hide about {words.percent(inflation.typical.value)} of the typical error. "
            "That figure is rough, but a test with so many copies cannot be relied on."
        )
        return Outcome("warn", summary, columns, twins.test_rows, _gist(twins), remedy)
    return Outcome("note", f"{summary} {remedy}" if columns else summary, columns, twins.test_rows)


def _twin(m: Measurements, twins: Twins) -> str:
    if twins.source in {"copies", "near"}:
        return f"a {'near ' * (twins.source == 'near')}copy in training"
    is_near = twins.source == "declared" and m.settings.close
    return f"a training row with {'nearly ' * bool(is_near)}the same {_key(twins)}"


def _gist(twins: Twins) -> str:
    if twins.source in {"copies", "near"}:
        return f"test rows have {'near ' * (twins.source == 'near')}copies in training"
    return f"the same {_key(twins)} {'is' if len(twins.columns) == 1 else 'are'} in both training and test"


def _key(twins: Twins) -> str:
    keys = words.listing(twins.columns)
    return f"{'start' if '[:' in twins.part else 'part'} of {keys}" if twins.part else keys


def _what_was_found(m: Measurements, twins: Twins) -> str:
    keys = words.listing(twins.columns)
    if twins.source == "copies":
        return f"{words.count(twins.repeated_rows, 'row is a copy', 'rows are copies')} of another row."
    if twins.source == "near":
        return f"{words.count(twins.repeated_rows, 'row is', 'rows are')} nearly identical to another row."
    if twins.source == "key":
        constant = f", each with one {words.listing(twins.constant, 3)}" if twins.constant else ""
        return f"{_identifies(twins)}: {twins.groups:,} values recur{constant}."
    recur = twins.shared_groups or twins.groups
    where = " across the split" if twins.shared_groups else ""
    return f"{words.count(recur, 'value')} of {keys} {'recurs' if recur == 1 else 'recur'}{where}.{_chaining(m, twins)}"


def _identifies(twins: Twins) -> str:
    keys = words.listing(twins.columns)
    if twins.part:
        return f"{'The start' if '[:' in twins.part else 'A part'} of {keys} looks like an id"
    if not twins.is_named:
        return f"Rows with the same {keys} seem to share one source"
    return f"{keys} {'looks' if len(twins.columns) == 1 else 'together look'} like an id"


def _chaining(m: Measurements, twins: Twins) -> str:
    share = twins.largest_group / m.data.rows
    if twins.source != "declared" or not m.settings.close or share < _SWALLOWED or twins.largest_group < 10:
        return ""
    return f" Twins of twins chain {words.percent(share)} of the table into one group; tighten `close`."


def _remedy(m: Measurements, twins: Twins) -> str:
    if twins.source == "copies":
        return "Remove the copied rows before splitting."
    if twins.source == "near":
        return "Say how near is the same with --close, and split by group."
    declare = "--split group" if twins.source == "declared" else words.flag("same", *twins.columns)
    if twins.part:
        declare = words.flag("close", f"{twins.columns[0]}={twins.part}")
    new = f"a new {words.listing(twins.columns)}" if twins.is_named else f"new values of {_key(twins)}"
    if m.split.kind in {"given", "column"}:
        again = f"If the model will meet {new}, split" if twins.source == "category" else "Split"
        return (
            f"{again} again, with all rows of each {_key(twins)} on one side: heldout split DATA {declare}."
        )
    declare = honest_flags(find_inflation(m, twins.source, twins.columns), declare)
    if twins.source != "declared":
        return f"If the model will meet {new}, test it on new ones: {declare}."
    return f"Keep all rows of each {_key(twins)} on one side of the split: {declare}."
