from collections.abc import Sequence

from heldout.rules.rule import Outcome, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.confusion import ClassResult, Confusion
from heldout.tasks.classification.wording import rows_of

_FAR_TOO_FEW = 10
_TOO_FEW = 30
_ENOUGH = 100  # rows of a class, which give its recall to within 10 points
_RARE = 0.2  # Above this share, a class has few test rows only because the test is small.
_MATTERS = 0.02  # of the rows, in classes that one side of the split lacks


@rule("good", needs=["confusion"], quantity="share of the test rows in the commonest class", threshold=0.85)
def rare_class(m: Measurements, threshold: float) -> list[Outcome]:
    """A class is so rare that accuracy flatters, or that it cannot be judged.

    What: One class has 85% of the test rows or more. That is a `note`, or a `warn` if accuracy is the `metric`
    or has a `limit`. Of two classes, one with under 30 test rows is a `note`, and a `warn` if it has under 10
    and under a fifth of them. Of more classes, any with under 10 is a `note`. Classes that are missing from the
    test or from training are a `warn` if they hold 2% of the other side's rows, and else a `note`. A test with a
    single class is a `fail`.

    Why: A model that never finds the rare class can still be nearly always right. And what is known about a
    class rests on its own rows, however many others there are.

    Example: Always saying no is 97.7% accurate. The model is 98.4% accurate, and finds 21 of the 52 rows where
    cancer is yes.

    Remedy: Judge by `brier`, `average_precision` or costs. Test on more rows of the class: `folds` tests on all
    that you have.
    """
    found = m.confusion
    assert found is not None
    tested = [each for each in found.by_class if each.share]
    commonest = max(tested, key=lambda each: each.share)
    if len(tested) == 1:
        absent = words.listing([each.name for each in found.by_class if not each.share])
        return [
            Outcome(
                "fail",
                f"In every test row {m.target} is {commonest.name}, and in none is it {absent}. So the score does "
                "not show whether the model tells the classes apart.",
                observed=1,
                gist="the test has a single class",
                remedy="Test on rows of every class.",
            )
        ]
    outcomes = [*_missing(m, found), *_too_few(m, found, tested)]
    if commonest.share >= threshold:
        outcomes.insert(0, _flattery(m, found, commonest))
    rarest = min(tested, key=lambda each: each.rows)
    rows = words.count(rarest.rows, "test row")
    summary = f"The rarest class, {rarest.name}, has {rows} ({words.percent(rarest.share)})."
    return outcomes or [Outcome("pass", summary, observed=commonest.share)]


def _flattery(m: Measurements, found: Confusion, commonest: ClassResult) -> Outcome:
    others = [each for each in found.by_class if each is not commonest]
    rows, hits = sum(each.rows for each in others), sum(each.found for each in others)
    rest = rows_of(m, others[0].name if len(others) == 1 else "anything else", rows)
    is_relied_on = "accuracy" in {m.settings.metric, *(limit.quantity for limit in m.settings.limits)}
    # A model that gives up accuracy to find the rare class is not flattered by it.
    is_understated = found.accuracy < commonest.share and hits > rows * (1 - commonest.share)
    fault, joint = ("misleads", "but") if is_understated else ("flatters", "and")
    return Outcome(
        "warn" if is_relied_on else "note",
        f"Accuracy {fault}: always saying {commonest.name} is {commonest.share:.1%} accurate. The model is "
        f"{found.accuracy:.1%} accurate, {joint} finds {hits:,} of the {rest}.",
        observed=commonest.share,
        gist="accuracy is a poor measure of it" if is_understated else "accuracy flatters it",
        remedy=f"Judge it by {words.flag('metric', 'balanced_accuracy' if m.form == 'labels' else 'average_precision')}"
        ", or by what its mistakes cost, and not by accuracy.",
    )


def _missing(m: Measurements, found: Confusion) -> list[Outcome]:
    outcomes = []
    if unlearned := [each for each in found.by_class if each.train_rows == 0 and each.rows]:
        rows = sum(each.rows for each in unlearned)
        outcomes.append(
            Outcome(
                "warn" if rows >= _MATTERS * found.rows or m.positive is not None else "note",
                f"In no training row is {m.target} {_either(unlearned)}, as it is in {words.count(rows, 'test row')}.",
                gist="the test has a class that training lacks",
                remedy="Train on rows of every class, or join the rarest classes.",
            )
        )
    if untested := [each for each in found.by_class if not each.share]:
        rows = sum(each.train_rows or 0 for each in untested)
        outcomes.append(
            Outcome(
                "warn" if rows and rows >= _MATTERS * m.split.train_rows else "note",
                f"In no test row is {m.target} {_either(untested)}, so the score says nothing of such rows.",
                gist="a class is missing from the test",
                remedy="Test on rows of every class.",
            )
        )
    return outcomes


def _too_few(m: Measurements, found: Confusion, tested: Sequence[ClassResult]) -> list[Outcome]:
    fewest = _FAR_TOO_FEW if m.positive is None else _TOO_FEW
    few = sorted((each for each in tested if each.rows < fewest), key=lambda each: each.rows)
    if not few:
        return []
    rarest = few[0]
    others = f" {words.count(len(few) - 1, 'other class has', 'other classes have')} under {fewest} too."
    is_grave = m.positive is not None and rarest.rows < min(_FAR_TOO_FEW, _RARE * found.rows)
    return [
        Outcome(
            "warn" if is_grave else "note",
            f"The test has only {rows_of(m, rarest.name, rarest.rows)}, too few to judge how many such rows it "
            f"finds. To know that within 10 points takes about {_ENOUGH}, or "
            f"{words.rough(_ENOUGH * found.rows / rarest.rows)} test rows like these.{others * (len(few) > 1)}",
            gist=f"too few test rows are {rarest.name} to judge it",
            remedy="Test on more rows of that class.",
            because=["small-test-set"],
        )
    ]


def _either(classes: Sequence[ClassResult]) -> str:
    head, joint, last = words.listing([each.name for each in classes]).rpartition(" and ")
    return f"{head} or {last}" if len(classes) > 1 else head + joint + last
