"""Scores that belong together: the folds of one loop."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from heldout.scripts.scoring.printed import Printed
from heldout.scripts.scoring.scored import Scored
from heldout.scripts.values import are_equal, array_of
from heldout.tracing.log import Fit, Line, Snapshot, Use

_SEEDS = ("random_state", "seed")


@dataclass(frozen=True, eq=False)
class Round:
    """One model's test, or its folds."""

    folds: tuple[Scored, ...]

    @property
    def last(self) -> Scored:
        return self.folds[-1]

    @property
    def place(self) -> tuple[Line, str]:
        return self.last.line, self.last.metric

    @property
    def model(self) -> int:
        return id(self.last.fit or self.last.use.estimator)

    @property
    def value(self) -> float:
        return float(np.mean([fold.value for fold in self.folds]))

    def is_in(self, printed: Printed) -> bool:
        return _is_mean_printed(self, printed)

    @property
    def has_folds(self) -> bool:
        return len(self.folds) > 1 or self.last.is_pooled

    def has_rows_of(self, other: "Round") -> bool:
        """Candidates may have other columns, so it is their true targets that tell."""
        return len(self.folds) == len(other.folds) and all(map(have_same_rows, self.folds, other.folds))


def ranked(rivals: Sequence[Round]) -> list[Round]:
    """The best first, and of equals the last."""
    _, higher_is_better = rivals[-1].last.ideal
    return sorted(rivals, key=lambda each: each.value, reverse=not higher_is_better)[::-1]


def have_same_rows(first: Scored, second: Scored) -> bool:
    if first.actual is second.actual or first.test is second.test:
        return True
    return first.actual.rows == second.actual.rows and are_equal(
        array_of(first.actual.data), array_of(second.actual.data)
    )


def rounds_of(scores: Sequence[Scored]) -> list[Round]:
    """In the order in which they ended."""
    rounds: list[list[Scored]] = []
    for scored in scores:
        # Where the loop over models is the inner one, several rounds are open at once.
        if (joins := next((each for each in rounds if _continues(each, scored)), None)) is not None:
            joins.append(scored)
        else:
            rounds.append([scored])
    return sorted((Round(tuple(each)) for each in rounds), key=lambda each: each.last.turn)


def as_reported(rounds: Sequence[Round], printed: Printed) -> list[Round]:
    """A loop over a model's seeds or tests is one round if it prints their mean. One over splits may give its best."""
    found = _averaged(rounds, printed, lambda each: (each.place, each.last.test.rows), _differ_in_seed)
    found = _averaged(found, printed, lambda each: each.place, _differ_in_test)
    return [one for each in found for one in (each, *_luckiest(each, printed))]


def _averaged(
    rounds: Sequence[Round],
    printed: Printed,
    loop_of: Callable[[Round], Hashable],
    belong_together: Callable[[Sequence[Round]], bool],
) -> list[Round]:
    loops: dict[Hashable, list[Round]] = {}
    for each in rounds:
        loops.setdefault(loop_of(each), []).append(each)
    found = []
    for loop in loops.values():
        whole = Round(tuple(fold for each in loop for fold in each.folds))
        is_refitted = len({each.model for each in loop}) == len(loop) > 1
        found += (
            [whole] if is_refitted and belong_together(loop) and _is_mean_printed(whole, printed) else loop
        )
    return sorted(found, key=lambda each: each.last.turn)


def singled_out(loop: Sequence[Round], printed: Printed) -> Round | None:
    """The best, if it was printed after the loop, and not as one of a list."""
    best, *_, worst = ranked(loop)
    end = loop[-1]
    # The last pass may print its own score.
    best_times, worst_times = (
        _times(each.value, end.last, printed) - (each.value == end.value and _is_each_printed(loop, printed))
        for each in (best, worst)
    )
    return best if best_times > max(worst_times, 0) else None


def _times(value: float, since: Scored, printed: Printed) -> int:
    return printed.times(value, since.turn, is_squared=since.metric.startswith("mean_squared"))


def _is_each_printed(loop: Sequence[Round], printed: Printed) -> bool:
    return all(_times(each.value, each.last, printed) for each in loop[-3:])


def _is_mean_printed(whole: Round, printed: Printed) -> bool:
    values = np.array([fold.value for fold in whole.folds])
    means = (values.mean(), np.sqrt(np.abs(values)).mean() ** 2)  # The script may take each one's root.
    return any(_times(mean, whole.last, printed) for mean in means)


def _luckiest(found: Round, printed: Printed) -> list[Round]:
    if len(found.folds) < 3 or _is_mean_printed(found, printed):
        return []
    # Folds share out the rows, and the best is kept as a model. Other splits test the same rows again and again.
    fit = found.last.fit
    if fit is None or sum(fold.test.rows for fold in found.folds) <= fit.inputs.rows + found.last.test.rows:
        return []
    best = singled_out([Round((fold,)) for fold in found.folds], printed)
    return [best] if best else []


def settings_of(use: Use) -> str:
    """The model's, without its seed."""
    model = use.estimator
    given = model.get_params() if hasattr(model, "get_params") else getattr(model, "params", {})
    plain = {name: value for name, value in given.items() if value is None or np.isscalar(value)}
    return f"{type(model)} {[item for item in plain.items() if not item[0].endswith(_SEEDS)]}"


def _differ_in_seed(loop: Sequence[Round]) -> bool:
    return len({(each.last.test, settings_of(each.last.use)) for each in loop}) == 1


def _differ_in_test(loop: Sequence[Round]) -> bool:
    """As folds do whose model is fitted on all the rows by mistake."""
    is_one_model = (
        len({(each.last.fit and each.last.fit.inputs, settings_of(each.last.use)) for each in loop}) == 1
    )
    return is_one_model and len({each.last.actual for each in loop}) == len(loop) > 2


def _continues(folds: Sequence[Scored], scored: Scored) -> bool:
    """A further fold is the same code, fitted on other rows and tested on other rows."""
    last = folds[-1]
    if not (last.fit and scored.fit) or scored.is_pooled:
        return False
    return (
        (last.line, last.metric, last.use.line) == (scored.line, scored.metric, scored.use.line)
        and (last.fit.line, last.fit.name) == (scored.fit.line, scored.fit.name)
        and (last.test is last.fit.inputs) == (scored.test is scored.fit.inputs)
        and not _learned_same_rows(last.fit, scored.fit)
        and not any(_is_retest(fold, scored) for fold in folds)
    )


def _learned_same_rows(first: Fit, second: Fit) -> bool:
    target = first.target
    return first.inputs is second.inputs or bool(target and target is second.target and _tells_rows(target))


def _is_retest(first: Scored, second: Scored) -> bool:
    return have_same_rows(first, second) and (first.test is second.test or _tells_rows(first.actual))


def _tells_rows(target: Snapshot) -> bool:
    """Stratified folds of sorted rows have equal targets, so there the inputs must agree too."""
    values = np.asarray(target.data).ravel()
    levels = len(set(values.tolist()))
    return 2 * levels > len(values) > 2 or bool((values[1:] != values[:-1]).sum() >= levels)
