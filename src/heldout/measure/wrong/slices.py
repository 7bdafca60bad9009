"""The weak slices of the test rows, with their figures."""

from heldout._arrays import Bools
from heldout._rows import squares
from heldout.measure.once import settled
from heldout.measure.study import Study
from heldout.measure.summed import Summary, Summed
from heldout.measure.wrong.calls import face_errors
from heldout.measure.wrong.class_slices import ClassWeakness, class_candidates
from heldout.measure.wrong.numeric_slices import NumericWeakness, numeric_candidates
from heldout.measure.wrong.slice_figures import Selection, finish_slice, meeting, summarise_slice
from heldout.measure.wrong.slice_space import Candidate, Weakness
from heldout.schema.slices import Slice
from heldout.stats import weighted
from heldout.stats.slice_search import overlaps

_SMALLEST_EXCESS = 0.005  # of the squared error


def _summarise(study: Study) -> Summary:
    summary: Summary = {
        at: _sums(study, each.selection, each.weakness) for at, each in enumerate(_candidates(study))
    }
    return summary | {"squared": study.tallying.tally(squares(face_errors(study)))}


def _sums(study: Study, selection: Selection, weakness: Weakness) -> Summary:
    return summarise_slice(study, selection) | weakness.summarise(study, selection)


def _finish(study: Study, summary: Summary) -> tuple[Slice, ...]:
    slices = []
    for at, (selection, searched, weakness) in enumerate(_candidates(study)):
        piece = finish_slice(study, selection, summary[at])
        slices.append((searched, weakness.told(piece, summary[at], summary["squared"].mean)))
    kept: list[tuple[Bools, Slice]] = []
    for searched, piece in sorted(slices, key=lambda pair: -(pair[1].excess_share or 0)):
        is_new = not any(overlaps(searched, other) for other, _ in kept)
        if is_new and (piece.excess_share or 0) >= _SMALLEST_EXCESS:
            kept.append((searched, piece))
    return tuple(piece for _, piece in kept)


measure_slices = Summed(_summarise, _finish)


def slice_again(study: Study, piece: Slice, rounds: int) -> Slice:
    """A weak slice's figures in another study, which tests every row once a round."""
    selection = meeting(study, piece.conditions)
    weakness = ClassWeakness(piece.claim.of_class) if piece.claim else NumericWeakness(piece.spread_ratio)
    sums = _sums(study, selection, weakness)
    again = finish_slice(study, selection, sums)
    again = again.model_copy(update={"rows": again.rows // rounds})
    return weakness.told(again, sums, weighted.mean(squares(face_errors(study)), study.scored.weights))


@settled
def _candidates(study: Study) -> list[Candidate]:
    return class_candidates(study) if study.task.classes else numeric_candidates(study)
