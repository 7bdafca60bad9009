from dataclasses import replace

from heldout.rules.evidence import surely_above, surely_below
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.exposure import Exposure, Lead, Plausibility, Refits

_MOSTLY = 0.5  # of the test rows
# How far from an honest clone towards an exposed one the model must stand. More training rows bring a model
# about half of the way, so it takes more where it may have had those.
_PART, _HALF, _MOST = 0.25, 0.5, 0.7
_GAP_GONE = 0.85  # and then it must also do nearly as well on the test rows as in training
_BY_MORE_ROWS = (
    0.05  # a classifier that recalls little may gain as much from more rows, so it must surely gain more
)
_OUT_OF_REACH = 1.5  # past the exposed clone by so much, something else sets the model apart
_ABOUT = 0.1  # of the test rows: how nearly a stated training size must match
# Shares of the noise floor that are too good to be true: where it is well known, and where it is only a bound.
_UNDER_FLOOR, _UNDER_BOUND = 0.6, 0.25
_INPUTS_TELL = 0.87  # the floor over a flat line's RMSE, where the inputs explain a quarter of the target
_LEARNED_BY_HEART = 0.7  # training RMSE over test RMSE
# A classifier's lead on plain models that is too good to be true, and the part of it that must be beyond doubt.
_LEAD, _SURE_LEAD = 0.35, 0.1
_FAR_AHEAD = 0.75  # needed where they leave so little that most of it may be unlearned, and not noise
_FLAWLESS = 0.9
# The Brier skill of plain models: where the inputs tell something, where the classes are easy, and where they are
# so far apart that no score is too good.
_SOME_SKILL, _EASY, _SEPARABLE = 0.1, 0.7, 0.9
_CHECK = "Check which rows the model was fitted on, or give one that can be refitted, with its training rows."


@rule(
    "honest",
    needs=["exposure"],
    reads=["metrics"],
    quantity="share of an honest clone's error that the model lacks",
    threshold=0.02,
)
def trained_on_test(m: Measurements, threshold: float) -> Outcomes:
    """The model has seen the test rows.

    What: A fitted model that is used as it stands is set against clones of it: honest ones, fitted on the training
    rows with several seeds, and an exposed one, fitted on the test rows too. It is a `fail` when the model gives
    the exposed clone's predictions, or clearly beats every honest clone and does about as well as the exposed one.
    What it says of its training size counts too. If the test rows gain it under 2%, it is a `warn`.
    A test table of your own that is mostly training rows is a
    `fail`. Predictions that cannot be made again get a `warn`, as a doubt, when they are far below the noise floor.
    Those of a classifier get it when they are far ahead of plain models, unless these are themselves nearly perfect.

    Why: A model recalls the rows that it learned from. Its score on them says nothing of new ones.

    Example: A boosted model has an RMSE of 11,000 on the test rows. A clone fitted on the training rows has 34,000.

    Remedy: Fit on the training rows alone, and keep the test rows out of every step of the training.
    """
    assert m.exposure is not None
    return exposure_outcome(m, m.exposure, threshold, is_column=m.model.is_column)


def is_no_test(m: Measurements, found: Exposure) -> bool:
    return found.copied_rows > _MOSTLY * m.split.planned_rows


def exposure_outcome(m: Measurements, found: Exposure, threshold: float, *, is_column: bool) -> Outcome:
    if is_no_test(m, found):
        return Outcome(
            "fail",
            f"{found.copied_rows:,} of the {m.split.planned_rows:,} test rows are training rows too. This is no test.",
            gist="the test rows are training rows",
            remedy="Test on rows that are not in the training table.",
        )
    if found.refits:
        return _against_clones(m, found, found.refits, threshold)
    if found.plausibility:
        scores = found.plausibility
        return _by_own_count(m, found, scores) or (
            _against_plain_models(m, scores, scores.lead, is_column=is_column)
            if scores.lead
            else _against_floor(m, scores, is_column=is_column)
        )
    if found.untold:
        return Outcome("skipped", found.untold)
    return Outcome("pass", "The model was fitted here, on the training rows alone.")


def _against_clones(m: Measurements, found: Exposure, refits: Refits, threshold: float) -> Outcome:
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
        plan = f", and until then plan with {m.metric_label} {m.score(refits.score.value)}"
    else:
        plan = f", and until then plan with {m.terms.label} {m.terms.error(refits.honest)}" * _has_yardstick(
            m
        )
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


def _has_yardstick(m: Measurements) -> bool:
    """Labels and scores have no squared error that could be shown."""
    return m.form in {None, "probabilities"}


def _both_scores(m: Measurements, refits: Refits) -> str:
    clone = "a clone fitted on the training rows alone"
    if _has_yardstick(m):
        label, ours, theirs = m.terms.label, m.terms.error(refits.model), m.terms.error(refits.honest)
    elif refits.score and m.metric.value is not None:
        label, ours, theirs = m.metric_label, m.score(m.metric.value), m.score(refits.score.value)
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


def _by_own_count(m: Measurements, found: Exposure, scores: Plausibility) -> Outcome | None:
    """It may have had as many other rows instead, but then it would do better on its training rows."""
    if not counts_all_rows(found) or scores.training is None or (scores.model.low or 0) > scores.training:
        return None
    test, training = (m.terms.error(each) for each in (scores.model.value, scores.training))
    figures = f"({m.terms.label} {test}) as on the training rows ({training})"
    return Outcome(
        "warn",
        f"The model may have seen the test rows. By its own count it learned from {found.stated_rows:,.0f} rows, "
        "about as many as training and test have together, and it does as well on the test rows "
        f"{figures if _has_yardstick(m) else 'as on the training rows'}.",
        gist=f"{m.who} may have seen the test rows",
        remedy=_CHECK,
    )


def _against_floor(m: Measurements, found: Plausibility, *, is_column: bool) -> Outcome:
    rmse, floor = m.amount(found.model.value), words.with_unit(words.rough(found.floor), m.settings.unit)
    level = found.floor * (_UNDER_BOUND if found.floor_is_bound else _UNDER_FLOOR)
    is_too_good = found.model.value < level and surely_below(
        found.model, found.floor * (1 + _UNDER_FLOOR) / 2
    )
    if found.training is not None and found.training < _LEARNED_BY_HEART * found.model.value:
        return Outcome(
            "pass",
            f"The RMSE is {m.amount(found.training)} in training and {rmse} on the test rows, as if those were new.",
        )
    if not is_too_good:
        reach = f"Plain models of these columns suggest that about {floor} can be reached"
        return Outcome("pass", f"{reach}, and an RMSE of {rmse} is not far enough below that to doubt it.")
    return _too_good(
        f"An RMSE of {rmse} seems too good: plain models of these columns suggest that none gets far below {floor}.",
        is_column=is_column,
        may_lack_inputs=found.floor > _INPUTS_TELL * found.flat,
    )


def _against_plain_models(m: Measurements, found: Plausibility, lead: Lead, *, is_column: bool) -> Outcome:
    gain = lead.gain
    if lead.skill >= _SEPARABLE:
        return Outcome(
            "pass", "Plain models tell these classes apart almost without fail, so no score is too good."
        )
    rivals = "a blend of plain models of these columns"
    ahead = f"The predictions have {words.percent(gain.value)} less error than {rivals}"
    is_flawless, is_clear = gain.value >= _FLAWLESS, surely_above(gain, _SURE_LEAD)
    if is_flawless and not is_clear:
        return Outcome("note", f"{ahead}, but too few test rows are hard enough to tell that from luck.")
    if gain.value < (_FAR_AHEAD if lead.skill >= _EASY else _LEAD) or not is_clear:
        return Outcome("pass", f"The predictions are not far enough ahead of {rivals} to doubt them.")
    recalls_more = found.training is not None and found.training < _LEARNED_BY_HEART * (found.model.low or 0)
    if recalls_more and gain.value < _FAR_AHEAD:
        return Outcome("pass", f"{ahead}, but far more than in training, as if the test rows were new.")
    return _too_good(
        f"{ahead}, which seems too good.",
        is_column=is_column,
        may_lack_inputs=lead.skill < _SOME_SKILL and not is_flawless,
    )


def _too_good(figures: str, *, is_column: bool, may_lack_inputs: bool) -> Outcome:
    """A log of predictions often comes without the model's inputs."""
    other = "used columns that are not in this table" if is_column else "learned from far more rows"
    return Outcome(
        "note" if is_column and may_lack_inputs else "warn",
        f"{figures} The model may have seen the test rows, unless it {other}.",
        gist="the score seems too good to be true",
        remedy=_CHECK,
        because=["twins-across-split", "future-in-train"],
    )
