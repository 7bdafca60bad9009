"""Models, settings, columns, cutoffs or seeds that the script itself scored on the final test."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from heldout._arrays import Floats
from heldout.scripts.case import Case
from heldout.scripts.places import place_of
from heldout.scripts.score import Damage
from heldout.scripts.scoring.metrics import Function
from heldout.scripts.scoring.rounds import Round, ranked
from heldout.scripts.scoring.survey import Survey, alternatives
from heldout.scripts.tuning.optimism import damage_by_picking, group_scores, in_own_metric, optimism
from heldout.scripts.tuning.record import Choice
from heldout.scripts.values import Array, are_equal, array_of, is_numeric, joined

_MOST_MEASURED = 50  # of the candidates; the best are kept


def among_candidates(case: Case) -> Iterator[Choice]:
    seen = Survey(case.log, case.lineage)
    result = next(
        (each for each in reversed(seen.rounds) if each.last.turn == case.evaluation.last_turn), None
    )
    if result is None:
        return
    yield from _among_splits(case, seen, result)
    rivals = _candidates(seen, result)
    if len(rivals) < 2:
        return
    places = Counter(each.place for each in rivals)
    count = sum(round(kept * seen.calls_for_each_kept(place)) for place, kept in places.items())
    loop = max(reversed(rivals), key=lambda each: places[each.place])
    yield Choice(
        how="candidates",
        place=place_of(loop.last.line),
        name=loop.last.metric,
        candidates=count,
        damage=_damage(case, result, loop, rivals, count),
    )


def _candidates(seen: Survey, result: Round) -> list[Round]:
    """Each fit counts once, however many metrics it is given, unless one line scores it again and again."""
    end = max(each.last.turn for each in seen.rivals(result))
    rounds = alternatives([t for t in seen.tests if t.last.turn <= end and t.has_rows_of(result)])
    counts = Counter(each.place for each in rounds)
    claimed: dict[int, object] = {}
    for each in sorted(
        rounds, key=lambda each: (-counts[each.place], each.last.metric != result.last.metric)
    ):
        claimed.setdefault(each.model, each.place)
    rounds = [each for each in rounds if claimed[each.model] == each.place]
    # The winner of a loop, fitted again, is no further candidate.
    return [
        each for each in rounds if each is not result or counts[each.place] > 1 or max(counts.values()) == 1
    ]


def _damage(case: Case, result: Round, loop: Round, rivals: Sequence[Round], count: int) -> Damage:
    found, seed = case.evaluation, case.settings.seed
    rivals = ranked([each for each in rivals if each.last.metric == loop.last.metric])[:_MOST_MEASURED]

    def scores(function: Function, is_higher: bool) -> Floats:
        table = [group_scores(function, _actual(each), _predicted(each), seed) for each in rivals]
        return np.array(table) * (1 if is_higher else -1)

    merits = scores(loop.last.function, loop.last.ideal[1])
    is_on_scale = are_equal(_actual(loop), _actual(result))
    if loop.last.metric == found.metric and is_on_scale:
        # A winner that was fitted again with another seed has already lost some of its luck.
        lost = (rivals[0].value - result.value) * (1 if found.higher_is_better else -1)
        gain = max(optimism(merits, seed, count) - max(lost, 0), 0)
    elif is_on_scale and all(_form(each) == _form(result) for each in rivals):
        gain = optimism(merits, seed, count, scores(found.function, found.higher_is_better))
    else:
        gain = in_own_metric(found, optimism(merits, seed, count), abs(rivals[0].value - loop.last.ideal[0]))
    return damage_by_picking(found, gain, is_bound=count > len(rivals))


def _actual(found: Round) -> Array:
    return joined([fold.actual.data for fold in found.folds])


def _predicted(found: Round) -> Array:
    return joined([fold.predicted for fold in found.folds])


def _form(found: Round) -> tuple[int, bool]:
    """Labels, or numbers such as chances."""
    values = array_of(found.last.predicted)
    return values.ndim, is_numeric(values) and bool((values % 1).any())


def _among_splits(case: Case, seen: Survey, result: Round) -> Iterator[Choice]:
    """One model was tested on many splits, and the result is its luckiest."""
    for each in seen.rounds:
        if len(each.folds) > 2 and not result.has_folds and each.last.metric == result.last.metric:
            sign = 1 if case.evaluation.higher_is_better else -1
            best = max(each.folds, key=lambda fold: sign * fold.value)
            if Round((best,)).has_rows_of(result) and best.turn <= result.last.turn:
                yield Choice(
                    how="splits",
                    place=place_of(each.last.line),
                    name=each.last.metric,
                    candidates=round(len(each.folds) * seen.calls_for_each_kept(each.place)),
                    damage=damage_by_picking(
                        case.evaluation, max(sign * (result.value - seen.value_of(each)), 0)
                    ),
                )
                return
