"""How often the actual value lies within a predicted range, or under a predicted quantile."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc, ndtr

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.study import Study, estimate
from heldout.measure.summed import Summary, Summed
from heldout.measure.wrong.named_slices import named_selections
from heldout.measure.wrong.slice_figures import meeting
from heldout.measure.wrong.slice_space import slice_space
from heldout.models.scales import SCALES
from heldout.schema.base import Estimate
from heldout.schema.exceptions import CannotMeasureError, HeldoutError
from heldout.schema.ranges import Coverage, PartCoverage, Ranges
from heldout.stats import weighted
from heldout.stats.bands import equal_bands
from heldout.stats.design import wilson
from heldout.stats.intervals import Resampler
from heldout.stats.slice_search import FEWEST_ROWS, Found, find_slices
from heldout.stats.tally import Tally

# Of a false alarm: overall, and in all steps and sizes together.
_CHANCE = 0.005
_MOST_STEPS = 400
_SIZES = ("smallest", None, None, None, "largest")


class _Share(NamedTuple):
    value: float
    rows: float  # as many independent ones as would be this precise

    @classmethod
    def of(cls, holds: Floats, resampler: Resampler, rows: int) -> "_Share":
        """`holds` has an entry for each of the resampler's rows, which may stand for more."""
        share, margin = weighted.mean(holds, resampler.weights), resampler.margin(holds, least_freedom=30)
        if margin is None or share in (0, 1):
            return cls(share, resampler.unit_count if len(holds) == rows else rows)
        return cls(share, min(rows, share * (1 - share) * (1.96 / (margin or 1e-12)) ** 2))

    @property
    def estimate(self) -> Estimate:
        low, high = wilson(self.value, 1.96**2 / self.rows)
        return Estimate(
            value=self.value, low=max(0, min(low, self.value)), high=min(1, max(high, self.value))
        )

    def is_below(self, level: float, chance: float) -> bool:
        """By the binomial distribution."""
        hits = self.value * self.rows
        return self.value < level and bool(betainc(self.rows - hits, hits + 1, 1 - level) < chance)

    def is_above(self, level: float, chance: float) -> bool:
        return _Share(1 - self.value, self.rows).is_below(1 - level, chance)


def _tallied(tally: Tally) -> _Share:
    return _Share.of(tally.shares, tally.resampler, tally.rows - tally.left_out)


@dataclass(frozen=True)
class _Promise:
    """That a share of the test rows is covered. An actual value that equals its quantile may count either way."""

    study: Study
    level: float
    covered: Floats  # 1, 0, or NaN for a row with no range
    strictly: Floats | None = None  # the same without ties, where too much coverage is a fault too
    reach: Floats | None = None  # of ranges: how far each value is from the middle, in half widths

    def parts(self) -> list[PartCoverage]:
        """The user's slices and the steps ahead, and then any other rows in which it is surely broken."""
        study, named = self.study, named_selections(self.study)
        always = [(np.flatnonzero(each.inside(study)), each.fields) for each in named] + [*self._steps()]
        sizes = [*self._sizes()]
        chance = _CHANCE / max(1, len(always) + len(sizes))
        parts = [self._part(at, fields, chance) for at, fields in always]
        others = [self._part(at, fields, chance) for at, fields in (*self._searched(), *sizes)]
        return [*filter(None, parts), *(part for part in others if part and part.is_sure)]

    def _part(self, at: Ints, fields: dict[str, Any], chance: float) -> PartCoverage | None:
        if not len(at := at[~np.isnan(self.covered[at])]):
            return None
        resampler = self.study.scored.resampler.within(at)
        share = _Share.of(self.covered[at], resampler, len(at))
        is_sure = share.is_below(self.level, chance)
        if self.strictly is not None:
            is_sure |= _Share.of(self.strictly[at], resampler, len(at)).is_above(self.level, chance)
        widen = None if self.reach is None else _enough(self.reach[at], self.level, resampler.weights)
        return PartCoverage(**fields, rows=len(at), coverage=share.estimate, is_sure=is_sure, widen=widen)

    def _steps(self) -> Iterator[tuple[Ints, dict[str, Any]]]:
        past = self.study.past
        if past and np.ptp(ahead := past.timeline.ahead[self.study.scored.rows]):
            for step in np.unique(ahead)[:_MOST_STEPS].tolist():
                yield np.flatnonzero(ahead == step), {"label": f"the step ahead is {step}", "step": step}

    def _sizes(self) -> Iterator[tuple[Ints, dict[str, Any]]]:
        """A log of predictions may have no other column to slice by."""
        band = equal_bands(self.study.scored.predicted, len(_SIZES))
        for index, name in enumerate(_SIZES if band.max() == len(_SIZES) - 1 else ()):
            if name:
                yield np.flatnonzero(band == index), {"label": f"the prediction is in the {name} fifth"}

    def _searched(self) -> Iterator[tuple[Ints, dict[str, Any]]]:
        study = self.study
        if len(study.scored.rows) < 2 * FEWEST_ROWS:
            return
        space = slice_space(study)
        missed = np.nan_to_num(1 - self.covered[space.positions], nan=1 - self.level)
        units = study.scored.resampler.units[space.positions]

        def is_off(found: Found, left: Bools) -> bool:
            """The search takes shares for normal, which those of a few misses are not. This test is exact."""
            at = space.positions[found.inside & left]
            part = self._part(at, {"label": ""}, float(ndtr(-found.bar)))
            return part is not None and part.is_sure

        for found in find_slices(
            space.columns, missed, units, is_off, (1,) if self.strictly is None else (1, -1)
        ):
            selection = meeting(study, space.conditions(found))
            yield np.flatnonzero(selection.inside(study)), selection.fields


def _enough(reach: Floats, level: float, weights: Floats | None) -> float | None:
    found = float(np.quantile(reach, level, method="inverted_cdf", weights=weights))
    return found if np.isfinite(found) else None


def _summarise_quantile(study: Study) -> Summary:
    if not study.settings.quantile:
        raise CannotMeasureError("No `quantile` was given.")
    errors = study.scored.errors
    return {"covered": study.tallying.tally(errors <= 0), "strictly": study.tallying.tally(errors < 0)}


def _finish_quantile(study: Study, sums: Summary) -> Coverage:
    scored, level, pinball = study.scored, study.settings.quantile or 0, study.task.metrics["pinball"]
    covered, strictly = _tallied(sums["covered"]), _tallied(sums["strictly"])
    shift = float(pinball.constant.best(scored.errors, scored.weights))
    now, shifted = (pinball.value(scored.actual, scored.predicted + by, scored.weights) for by in (0, shift))
    promise = _Promise(study, level, (scored.errors <= 0).astype(float), (scored.errors < 0).astype(float))
    return Coverage(
        level=level,
        coverage=covered.estimate,
        is_sure=covered.is_below(level, _CHANCE / 2) or strictly.is_above(level, _CHANCE / 2),
        parts=promise.parts(),
        shift=shift,
        shift_gain=1 - shifted / now if now else 0,
    )


def _bounds(study: Study) -> tuple[Floats, Floats]:
    """NaN in both where either is missing."""
    settings, rows, bounds = study.settings, study.scored.rows, []
    if not (settings.lower and settings.upper):
        raise CannotMeasureError("No ranges were given: set `lower`, `upper` and `level`.")
    for name, endless in ((settings.lower, -np.inf), (settings.upper, np.inf)):
        values = np.where(study.table.were_infinite(name)[rows], endless, study.table.numbers(name)[rows])
        bounds.append(SCALES[settings.prediction_scale].back(values) if settings.prediction_scale else values)
    lacking = np.isnan(bounds[0]) | np.isnan(bounds[1])
    return np.where(lacking, np.nan, bounds[0]), np.where(lacking, np.nan, bounds[1])


def _covered(actual: Floats, lower: Floats, upper: Floats) -> Floats:
    return np.where(np.isnan(lower), np.nan, (lower <= actual) & (actual <= upper))


def _interval_scores(actual: Floats, lower: Floats, upper: Floats, level: float) -> Floats:
    """Gneiting and Raftery (2007). As the sum of two pinball losses it holds for crossed bounds too."""
    misses: Floats = (lower - actual).clip(min=0) + (actual - upper).clip(min=0)
    return upper - lower + 2 / (1 - level) * misses


def _summarise_ranges(study: Study) -> Summary:
    (lower, upper), actual, tally = _bounds(study), study.scored.actual, study.tallying.tally
    endless = np.isinf(lower) | np.isinf(upper)
    scores = _interval_scores(actual, lower, upper, study.settings.level or 0)
    return {
        "covered": tally(_covered(actual, lower, upper)),
        "width": tally(np.where(endless, np.nan, (upper - lower).clip(min=0))),
        "score": tally(np.where(endless, np.nan, scores)),
        "crossed": int((lower > upper).sum()),
        "endless": int(endless.sum()),
    }


def _finish_ranges(study: Study, sums: Summary) -> Ranges:
    settings, scored, level = study.settings, study.scored, study.settings.level or 0
    rows = sums["covered"].rows - sums["covered"].left_out
    if not rows:
        raise HeldoutError(
            f"No test row has both {settings.lower} and {settings.upper}. Check the columns and the split."
        )
    if sums["crossed"] > rows / 2:
        raise HeldoutError(
            f"'{settings.lower}' is above '{settings.upper}' in {sums['crossed']:,} of {rows:,} rows. "
            "Swap `lower` and `upper`."
        )
    lower, upper = _bounds(study)
    beyond = np.maximum(lower - scored.actual, scored.actual - upper)
    middle, half = lower / 2 + upper / 2, upper / 2 - lower / 2
    reach = np.where(
        half > 0, np.nan_to_num(np.abs(scored.actual - middle) / half), np.where(beyond > 0, np.inf, 0)
    )
    known = np.flatnonzero(~np.isnan(lower))
    weights, share, is_finite = (
        study.weights(scored.rows[known]),
        _tallied(sums["covered"]),
        not sums["endless"],
    )
    widen = _enough(reach[known], level, weights) if is_finite else None
    widened = None
    if widen is not None:
        scores = _interval_scores(scored.actual, middle - widen * half, middle + widen * half, level)
        widened = weighted.mean(scores[known], weights)
    even = None
    if is_finite and (miss := _enough(np.abs(scored.actual - middle)[known], level, weights)):
        scores = _interval_scores(scored.actual, middle - miss, middle + miss, level)
        even = weighted.mean(scores[known], weights)
    return Ranges(
        level=level,
        coverage=share.estimate,
        is_sure=share.is_below(level, _CHANCE) or share.is_above(level, _CHANCE),
        parts=_Promise(study, level, _covered(scored.actual, lower, upper), reach=reach).parts(),
        width=sums["width"].mean if is_finite else None,
        score=estimate(sums["score"].resampler.mean_loss(sums["score"].shares)) if is_finite else None,
        widen=widen,
        pad=_enough(beyond[known], level, weights),
        score_if_widened=widened,
        score_if_even=even,
        rows=rows,
        crossed_rows=sums["crossed"],
        rows_without=sums["covered"].left_out,
    )


measure_quantile_share = Summed(_summarise_quantile, _finish_quantile)
measure_ranges = Summed(_summarise_ranges, _finish_ranges)
