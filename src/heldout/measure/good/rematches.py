"""The winning challenger against the model on each honest split, since its lead may be a leak's."""

import numpy as np

from heldout.measure.good.challenge import challenge_on, measure_challenge
from heldout.measure.good.rivals import fair_inputs
from heldout.measure.honest.inflation import Refit, own_refits, refits_of, suspects
from heldout.measure.study import Scored, Study
from heldout.schema.challenge import Challenge, ChallengerKind, Rematch
from heldout.schema.exceptions import CannotMeasureError

_SLIGHT_GAIN = 0.05


def measure_rematches(study: Study) -> tuple[Rematch, ...]:
    if all(suspect.kind == "columns" for suspect in suspects(study)):
        return ()
    best = measure_challenge(study).best
    if best.gain.value < _SLIGHT_GAIN or (best.gain.low or 0) <= 0:
        return ()
    if not study.fitted.can_refit:
        raise CannotMeasureError("The model cannot be refitted on an honest split.")
    rival = refits_of(study, study.plain_model(best.kind, fair_inputs(study)))
    return tuple(
        Rematch(leak=theirs.inflation, challenge=challenge)
        for ours, theirs in zip(own_refits(study), rival, strict=True)
        if ours and theirs and ours.inflation.kind != "columns"
        if (challenge := _challenge(study, best.kind, ours, theirs))
    )


def _challenge(study: Study, kind: ChallengerKind, ours: Refit, theirs: Refit) -> Challenge | None:
    scored = Scored(ours.rows, study.actual[ours.rows], ours.honest, ours.resampler.weights, ours.resampler)
    _, our_places, their_places = np.intersect1d(ours.rows, theirs.rows, return_indices=True)
    return challenge_on(study, scored, our_places, {kind: theirs.honest[their_places]})
