"""Slices of the test rows in which a classifier is worse than its own probabilities claim.

Rows near a boundary are hard for any model, so a high Brier score is no weakness where the model says that it is
unsure. Labels and scores claim nothing, and so their slices are those that are called wrongly more often.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout._rows import as_columns, likeliest, squares
from heldout.measure.honest.discovery import groupings
from heldout.measure.once import settled
from heldout.measure.study import Study, ends, estimate
from heldout.measure.summed import Summary
from heldout.measure.wrong.calls import at_face_value, face_errors, has_probabilities
from heldout.measure.wrong.slice_figures import Selection, meeting
from heldout.measure.wrong.slice_space import Candidate, check_enough_rows, space_to_search
from heldout.measure.wrong.slices import SliceSearch
from heldout.schema.slices import Claim, Slice
from heldout.stats import weighted
from heldout.stats.event_search import Event, find_surprises
from heldout.stats.slice_search import Found
from heldout.tasks.classification.task import classification_of

_MOST_CLASSES = 12  # the commonest; a weakness in the others still shows as wrong calls
_SCALINGS, _TINY = 50, 1e-9
_SMALLEST_GAP = 0.15  # in roots of the Brier score


class ClassWeakness(NamedTuple):
    of_class: str | None  # whose share is not as predicted; None where the likeliest class is too often wrong

    def event(self, study: Study, at: Ints | slice = slice(None)) -> Event:
        actual, predicted = study.scored.actual[at], at_face_value(study)[at]
        if self.of_class is None:
            surest = np.maximum(predicted, 1 - predicted) if predicted.ndim == 1 else predicted.max(axis=1)
            # Probabilities that favour a class everywhere are too sure just where they pick it.
            called = likeliest(predicted)
            strata = _commonest_apart(called) if has_probabilities(study) else None
            return Event(likeliest(actual) != called, 1 - surest, (1,), strata)
        column = _names(study).index(self.of_class)
        return Event(as_columns(actual)[:, column] == 1, as_columns(predicted)[:, column].copy())

    def chances(self, study: Study, called: Ints, shares: Floats) -> Floats:
        """Those of its event under other probabilities of many classes."""
        if self.of_class is None:
            return 1 - shares[np.arange(len(called)), called]
        return shares[:, _names(study).index(self.of_class)]

    def summarise(self, study: Study, selection: Selection) -> Summary:
        inside, weights = selection.inside(study), study.scored.weights
        (happened, chances, *_), rows = self.event(study), np.flatnonzero(inside)
        others = ~inside * (1.0 if weights is None else weights)
        unclaimed = squares(face_errors(study)) - _claimed_loss(at_face_value(study))
        sums: Summary = {"other gap": others @ (happened - chances), "other unclaimed": others @ unclaimed}
        if len(rows):
            by = study.tallying.within(rows)
            sums["gap"] = by.tally(happened[rows] - chances[rows])
            sums["unclaimed"] = by.tally(unclaimed[rows])
            sums["claimed"] = by.tally(chances[rows]) if has_probabilities(study) else None
        return sums

    def told(self, piece: Slice, sums: Summary, squared_error: float) -> Slice:
        gap = sums["gap"].resampler.mean(sums["gap"].shares)
        claimed = sums["claimed"] and sums["claimed"].mean
        found = type(gap)(*(None if end is None else end + (claimed or 0) for end in gap)).clipped(0, 1)
        other_gap, other_unclaimed = (
            float(sums[name] / (sums["other weight"] or 1)) for name in ("other gap", "other unclaimed")
        )
        fields: dict[str, Any]
        if self.of_class is None:
            fields = {"weak_by": "error"}
            excess = sums["unclaimed"].mean - max(0.0, other_unclaimed)
        else:
            fields = {"weak_by": "bias", **ends("bias", gap), "other_bias": other_gap}
            # What the other rows share is not the slice's own.
            own = np.clip(gap.value - other_gap, min(0, gap.value), max(0, gap.value))
            excess = float(own**2)
        claim = Claim(of_class=self.of_class, claimed=claimed, found=estimate(found))
        share = min(1.0, max(0.0, piece.row_share * excess / squared_error)) if squared_error else 0.0
        return piece.model_copy(update={**fields, "claim": claim, "excess_share": share})


def _commonest_apart(classes: Ints) -> Ints:
    """The other classes share a label."""
    return np.where(
        np.isin(classes, np.argsort(-np.bincount(classes), kind="stable")[:_MOST_CLASSES]), classes, -1
    )


def _with_true_shares(predicted: Floats, actual: Floats) -> Floats:
    """The probabilities with each class scaled, by iterative fitting, until it is as common as it really is."""
    predicted, counts, scales = predicted + _TINY, actual.sum(axis=0) + _TINY, np.ones(actual.shape[1])
    for _ in range(_SCALINGS):
        scales = counts / (1 / (predicted @ scales) @ predicted)
    return np.asarray(predicted * scales / (predicted @ scales)[:, None])


def _claimed_loss(predicted: Floats) -> Floats:
    """The Brier loss that each row would have on average, were its probabilities true."""
    return predicted * (1 - predicted) if predicted.ndim == 1 else 1 - squares(predicted)


def _names(study: Study) -> tuple[str, ...]:
    """The class of each column of the predictions."""
    names = classification_of(study).known_classes.by_column
    return names[1:] if len(names) == 2 else names


@settled
def _candidates(study: Study) -> list[Candidate]:
    check_enough_rows(study)
    space, scored = space_to_search(study), study.scored
    at = space.positions
    weights = np.ones(len(at)) if scored.weights is None else scored.weights[at]
    smallest = _SMALLEST_GAP * weighted.mean(squares(face_errors(study)[at]), weights) ** 0.5

    def matters(event: Event, found: Found, left: Bools) -> bool:
        sides = [weights * left * found.inside, weights * left * ~found.inside]
        if not all(side.any() for side in sides):
            return False
        ours, theirs = (found.sign * weighted.mean(event.happened - event.chances, side) for side in sides)
        # Rows that escape the bias of the others are no weak slice.
        return min(ours, ours - theirs) > smallest and (len(event.signs) == 1 or ours > -theirs)

    def units() -> Iterator[Ints]:
        """Copies of a few mistakes would pass for a pattern, so twins count even if they were only discovered."""
        yield scored.resampler.units[at]
        yield from (each.groups[scored.rows[at]] for each in groupings(study))

    ways = _ways(study, at)
    events = [way.event(study, at) for way in ways]
    if has_probabilities(study) and (predicted := scored.predicted[at]).ndim == 2:
        # One class that is favoured everywhere distorts the order of every other's chances.
        called, shares = likeliest(predicted), _with_true_shares(predicted, scored.actual[at])
        events = [
            each._replace(order=way.chances(study, called, shares))
            for way, each in zip(ways, events, strict=True)
        ]
    return [
        Candidate(meeting(study, space.conditions(found)), found.inside, ways[way])
        for way, found in find_surprises(space.columns, events, units, matters)
    ]


def _ways(study: Study, at: Ints) -> list[ClassWeakness]:
    if not has_probabilities(study):
        return [ClassWeakness(None)]
    shares = as_columns(study.scored.actual[at] + study.scored.predicted[at]).sum(axis=0)
    commonest = np.argsort(-shares, kind="stable")[:_MOST_CLASSES]
    return [*(ClassWeakness(_names(study)[column]) for column in commonest), ClassWeakness(None)]


def _weakness_of(piece: Slice) -> ClassWeakness:
    assert piece.claim is not None
    return ClassWeakness(piece.claim.of_class)


SLICES = SliceSearch(_candidates, _weakness_of)
