"""The weak slices of the test rows, with their figures."""

from collections.abc import Callable
from typing import NamedTuple

from heldout._arrays import Bools
from heldout._rows import squares
from heldout.measure.study import Study
from heldout.measure.summed import Summary, Summed
from heldout.measure.wrong.calls import face_errors
from heldout.measure.wrong.slice_figures import Selection, finish_slice, meeting, summarise_slice
from heldout.measure.wrong.slice_space import Candidate, Weakness
from heldout.schema.slices import Slice
from heldout.stats import weighted
from heldout.stats.slice_search import overlaps

_SMALLEST_EXCESS = 0.005  # of the squared error


class SliceSearch(NamedTuple):
    """A task's way to find them."""

    candidates: Callable[[Study], list[Candidate]]  # `settled`, so that every partition sums the same slices
    weakness_of: Callable[[Slice], Weakness]

    @property
    def measure(self) -> Summed[tuple[Slice, ...]]:
        return Summed(self._summarise, self._finish)

    def again(self, study: Study, piece: Slice, rounds: int) -> Slice:
        """A weak slice's figures in another study, which tests every row once a round."""
        selection, weakness = meeting(study, piece.conditions), self.weakness_of(piece)
        sums = _sums(study, selection, weakness)
        again = finish_slice(study, selection, sums)
        again = again.model_copy(update={"rows": again.rows // rounds})
        return weakness.told(again, sums, weighted.mean(squares(face_errors(study)), study.scored.weights))

    def _summarise(self, study: Study) -> Summary:
        summary: Summary = {
            at: _sums(study, each.selection, each.weakness) for at, each in enumerate(self.candidates(study))
        }
        return summary | {"squared": study.tallying.tally(squares(face_errors(study)))}

    def _finish(self, study: Study, summary: Summary) -> tuple[Slice, ...]:
        slices = []
        for at, (selection, searched, weakness) in enumerate(self.candidates(study)):
            piece = finish_slice(study, selection, summary[at])
            slices.append((searched, weakness.told(piece, summary[at], summary["squared"].mean)))
        kept: list[tuple[Bools, Slice]] = []
        for searched, piece in sorted(slices, key=lambda pair: -(pair[1].excess_share or 0)):
            is_new = not any(overlaps(searched, other) for other, _ in kept)
            if is_new and (piece.excess_share or 0) >= _SMALLEST_EXCESS:
                kept.append((searched, piece))
        return tuple(piece for _, piece in kept)


def _sums(study: Study, selection: Selection, weakness: Weakness) -> Summary:
    return summarise_slice(study, selection) | weakness.summarise(study, selection)
