"""Whether predictions that cannot be made again are too good to be true."""

from heldout.rules.evidence import surely_above, surely_below
from heldout.rules.honest.clones import counts_all_rows, has_yardstick
from heldout.rules.rule import Outcome
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.exposure import Exposure, Lead, Plausibility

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


def by_plausibility(m: Measurements, found: Exposure, scores: Plausibility, *, is_column: bool) -> Outcome:
    return _by_own_count(m, found, scores) or (
        _against_plain_models(m, scores, scores.lead, is_column=is_column)
        if scores.lead
        else _against_floor(m, scores, is_column=is_column)
    )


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
        f"{figures if has_yardstick(m) else 'as on the training rows'}.",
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
