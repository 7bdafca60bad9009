"""Whether a model has seen the test rows, by how it stands among its clones."""

from dataclasses import replace

from heldout.rules.evidence import surely_above
from heldout.rules.rule import Outcome
from heldout.schema.audit import Measurements
from heldout.schema.exposure import Exposure, Refits

# How far from an honest clone towards an exposed one the model must stand. More training rows bring a model
# about half of the way, so it takes more where it may have had those.
_PART, _HALF, _MOST = 0.25, 0.5, 0.7
_GAP_GONE = 0.85  # and then it must also do nearly as well on the test rows as in training
# A classifier that recalls little may gain as much from more rows, so it must surely gain more.
_BY_MORE_ROWS = 0.05
_OUT_OF_REACH = 1.5  # past the exposed clone by so much, something else sets the model apart
_ABOUT = 0.1  # of the test rows: how nearly a stated training size must match


def against_clones(m: Measurements, found: Exposure, refits: Refits, threshold: float) -> Outcome:
    if refits.equals == "honest":
        return Outcome(
            "pass", "A clone fitted on the training rows alone gives the same predictions.", observed=0
        )
    gain, share = refits.gain, found.stated_share
    scores = _both_scores(m, refits)
    says_all = counts_all_rows(found)
    if says_all:
        scores += (
            " By its own count, it learned from as many rows as there are in training and test together."
        )
    if refits.score:
        plan = f", and until then plan with {m.metric_name} {m.score(refits.score.value)}"
    else:
        plan = f", and until then plan with {m.terms.label} {m.terms.error(refits.honest)}" * has_yardstick(m)
    seen = Outcome(
        "fail",
        f"The model has seen the test rows. {scores}",
        observed=gain.value,
        gist=f"{m.who} was trained on the test rows",
        remedy=f"Fit it on the training rows alone{plan}.",
    )
    if refits.equals == "exposed":
        summary = f"The model gives the very predictions of a clone fitted on all rows. {scores}"
        matters = max(gain.value, 1 - refits.model / refits.honest if refits.honest else 0) >= threshold
        return replace(seen, status="fail" if matters else "warn", summary=summary)
    # A size that says so is evidence too, so then the 95% interval is enough.
    is_clear = gain.value >= threshold and ((gain.low or 0) > 0 if says_all else surely_above(gain, 0))
    has_no_more_rows = share is not None and share <= 1 + _ABOUT
    if m.classes and not has_no_more_rows:
        is_clear = is_clear and surely_above(gain, _BY_MORE_ROWS)
    is_near = refits.position >= _MOST and refits.gap_position >= _GAP_GONE
    doubt = replace(
        seen,
        status="warn",
        summary=f"The model may have seen test rows. {scores}",
        gist=f"{m.who} may have seen test rows",
        remedy="Check which rows the model was fitted on, and give just those as the training rows.",
    )
    if is_clear and (refits.position >= _HALF if has_no_more_rows else is_near):
        return seen if says_all or _recalls(m, found, refits) else _fitted_otherwise(refits, doubt, scores)
    has_no_excuse = share is not None and share <= _ABOUT and refits.position >= _PART
    if is_clear and (has_no_excuse or (says_all and refits.is_sampled)):
        return doubt
    if m.classes and is_near and gain.value >= threshold:
        summary = (
            "The model does about as well as a clone fitted on the test rows too, but its lead is too slight "
            f"or too uncertain to show that it has seen them. {scores}"
        )
        return Outcome("note", summary, observed=gain.value)
    return Outcome(
        "pass", f"Nothing shows that the model has seen the test rows. {scores}", observed=gain.value
    )


def has_yardstick(m: Measurements) -> bool:
    """Labels and scores have no squared error that could be shown."""
    return m.form in {None, "probabilities"}


def _both_scores(m: Measurements, refits: Refits) -> str:
    clone = "a clone fitted on the training rows alone"
    if has_yardstick(m):
        label, ours, theirs = m.terms.label, m.terms.error(refits.model), m.terms.error(refits.honest)
    elif refits.score and m.metric.value is not None:
        label, ours, theirs = m.metric_name, m.score(m.metric.value), m.score(refits.score.value)
    else:
        return f"It was set against {clone}."
    return f"Its {label} on the test rows is {ours}, and {clone} has {theirs}."


def _recalls(m: Measurements, found: Exposure, refits: Refits) -> bool:
    """Whether only these very rows explain its lead, and not rows like them or better chosen ones."""
    has_fewer_rows = (found.stated_share or 0) < -_ABOUT
    if refits.position > _OUT_OF_REACH or (has_fewer_rows and refits.favours_test):
        return abs((found.stated_rows or 0) / m.split.planned_rows - 1) <= _ABOUT and refits.favours_test
    informed = refits.informed_position
    return informed < _HALF or (informed < _GAP_GONE and refits.position >= (1 + informed) / 2)


def _fitted_otherwise(refits: Refits, doubt: Outcome, scores: str) -> Outcome:
    other = "other rows or weights than those given, such as only the recent or the clean ones"
    if refits.position > _OUT_OF_REACH and not refits.favours_test:
        summary = f"{scores} Seeing the test rows would not gain so much, so it was fitted on {other}."
        return Outcome("note", summary, observed=doubt.observed)
    return replace(doubt, summary=f"{doubt.summary} It may instead have been fitted on {other}.")


def counts_all_rows(found: Exposure) -> bool:
    """Whether the model says that it learned from as many rows as training and test have together."""
    return found.stated_share is not None and abs(found.stated_share - 1) <= _ABOUT
