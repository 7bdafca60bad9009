from heldout.rules.rule import Outcome, rule
from heldout.schema import words
from heldout.schema.findings import Status
from heldout.scripts.record import Traced
from heldout.scripts.replay.record import Replay
from heldout.scripts.score import MATTERS, SIZE

_CAUSES = ("trained-on-test", "fitted-before-split", "resampled-before-split", "tuned-on-test")


@rule("honest", needs=[], reads=["replay"], quantity=SIZE, threshold=MATTERS)
def answer_in_inputs(m: Traced, threshold: float) -> Outcome:
    """The test rows' answers reach the model that is tested on them.

    What: With `--replay`, the script is run again with false answers in its test rows. An answer has got through
    if the row's own inputs or prediction follow it, if other columns are chosen, or if rows are left out of the
    test for an extreme answer or a large error. It is a `fail` when that moves the score or its error by 5%, and a
    `warn` when the harm is not known, or comes from leaving rows out. A leak that does less harm is a `note`.

    Why: A real prediction is made before its answer is known, so the score cannot be had in use.

    Example: df["area_price"] = df.groupby("area")["price"].transform("mean"), before the split.

    Remedy: Split first, and work out all that uses the target from the training rows alone. Shift a rolling window
    so that it ends before the row.
    """
    replay = m.replay
    if replay is None:
        return _not_done(m)
    if replay.route is None:
        rows = words.count(replay.planted_rows, "test row")
        return Outcome(
            "pass", f"With a false {replay.target} in {rows}, their inputs and predictions did not follow it."
        )
    damage = replay.damage
    said, gist, remedy = _wording(replay)
    status: Status = "warn"
    if damage is None or m.score is None:
        worth = "What that is worth could not be measured."
    else:
        worth = f"{m.score.told(damage)}."
        if not damage.matters(threshold, is_proved=True):
            status, worth = "note", f"It does no measurable harm: {worth}"
        elif replay.route != "rows":
            status = "fail"
    return Outcome(
        status,
        f"{said} {worth}",
        [carrier.column for carrier in replay.carriers],
        damage.size if damage else None,
        gist,
        remedy,
        because=_CAUSES,
        place=replay.place,
    )


def _not_done(m: Traced) -> Outcome:
    if "replay" in m.broken:
        raise RuntimeError(m.broken["replay"])
    return Outcome("skipped", m.skipped.get("replay", ""))


def _wording(replay: Replay) -> tuple[str, str, str]:
    """The finding's first sentence, its gist and its remedy."""
    place, target = replay.place, replay.target
    names = words.listing([carrier.column for carrier in replay.carriers])
    if replay.route == "inputs":
        is_made_there = any(carrier.place for carrier in replay.carriers)
        verb = "carries" if len(replay.carriers) == 1 else "carry"
        if names == target and not is_made_there:
            return (
                f"{place} works with {target} itself among the inputs, perhaps encoded or rescaled.",
                f"{target} is among the inputs",
                f"Leave {target} out of the inputs, with every column that is made from it.",
            )
        return (
            f"{place} puts each test row's own {target} into {names}."
            if is_made_there
            else f"{place} works with {names}, which {verb} each test row's own {target}.",
            f"{names} {verb} the test rows' answers",
            f"Make {names} without the row's own {target}: from the training rows alone, or from earlier rows.",
        )
    if replay.route == "columns":
        return (
            f"{place} uses the test rows' {target} in the choice of columns: with false answers, others were chosen.",
            "the columns were chosen with the test rows' answers",
            "Split first, and choose the columns on the training rows alone.",
        )
    if replay.route == "scored":
        return (
            f"{place} scores only some of the predicted rows, and picks them by their {target}: "
            "with false answers, others were scored.",
            "the scored rows were picked by their answers",
            "Score every test row, however wrong its prediction is.",
        )
    if replay.route == "rows":
        return (
            f"{place} leaves out {words.count(replay.dropped_rows, 'row')} for an extreme {target}, "
            "so the test lacks the hardest cases.",
            "rows were left out of the test for their answers",
            "Split first, and drop outliers from the training rows alone. If such rows are out of scope, accept this.",
        )
    return (
        f"{place} makes a model that has seen the test rows' {target}: "
        "given false answers, its predictions followed them.",
        "the predictions follow the test rows' answers",
        "Split first, and fit and tune everything on the training rows alone.",
    )
