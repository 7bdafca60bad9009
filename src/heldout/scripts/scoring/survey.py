"""A script's scores, sorted into tests and scores of a model's own rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from heldout.scripts.rows import Lineage
from heldout.scripts.scoring.by_hand import Answers
from heldout.scripts.scoring.printed import Printed
from heldout.scripts.scoring.rounds import Round, as_reported, have_same_rows, rounds_of, settings_of
from heldout.scripts.scoring.scored import Scored, predictions, scored_in
from heldout.scripts.values import are_equal, array_of
from heldout.tracing.log import Line, Log, Score, Snapshot, Split, Use

_NEARLY_ALL, _MOST = 0.98, 0.5
_FEWEST_ROWS = 10  # Fewer predictions are a demonstration, and no test.
_LINES_TRIED = 4  # for a score by hand


def is_dummy(estimator: Any) -> bool:
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return type(last).__name__.startswith("Dummy")


def alternatives(rounds: Sequence[Round]) -> list[Round]:
    """Without those that only probe a model, as by shuffling a column or by training it on ever more rows."""
    firsts = {each.model: each.last for each in reversed(rounds)}
    lasts = {each.place: each for each in rounds}
    sizes: dict[tuple[Line, str], list[int]] = {}
    for each in rounds:
        sizes.setdefault(each.place, []).append(each.last.fit.inputs.rows if each.last.fit else 0)
    curves = {place for place, rows in sizes.items() if len(rows) > 2 and all(np.diff(rows) > 0)}
    return [
        each
        for each in rounds
        if (each.place not in curves or each is lasts[each.place])
        and firsts[each.model].use.inputs is each.last.use.inputs
    ]


class Survey:
    def __init__(self, log: Log, lineage: Lineage) -> None:
        self.log, self.lineage, self.printed = log, lineage, Printed(log.printed)
        self.printed_as_test = Printed(each for each in log.printed if each.is_called_test)
        self._shares: dict[tuple[Snapshot, Snapshot], float] = {}
        linked, self.unlinked = scored_in(log)
        self.scores = [each for each in linked if np.isfinite(each.value)]
        self.scores = sorted(self.scores + self._tried_by_hand(), key=lambda each: each.turn)
        self.scores += self._by_hand()
        self.rounds = as_reported(rounds_of(self.scores), self.printed)

    @cached_property
    def tests(self) -> list[Round]:
        """Those that may be the result."""
        return [each for each in self._real if self._is_test(each)]

    def last_resort(self) -> Round | None:
        """Where every score is of rows that the model has learned from: the last model's, on the fewest rows."""
        own = [each for each in self._real if each.model == self._real[-1].model]
        return min(own, key=lambda each: each.last.test.rows, default=None)

    def rivals(self, of: Round) -> list[Round]:
        """The tests by the same metric on the same rows."""
        same = [each for each in self.tests if each.last.metric == of.last.metric and each.has_rows_of(of)]
        return alternatives(same) or [of]

    def calls_for_each_kept(self, place: tuple[Line, str]) -> float:
        """More than 1 where some of a line's scores were forgotten, or could not be linked."""
        kept = sum((each.line, each.metric) == place for each in self.scores)
        return max(self.log.calls.get(place, 0) / kept, 1) if kept else 1

    def value_of(self, found: Round) -> float:
        """The mean over all its folds, if the log has forgotten some."""
        values = self.log.scores.get(found.place, [])
        is_whole_line = len(found.folds) == sum((s.line, s.name) == found.place for s in self.log.of(Score))
        return float(np.mean(values)) if is_whole_line and len(values) > len(found.folds) > 1 else found.value

    def is_part(self, some: Round, *, of: Round) -> bool:
        """Whether it scores one slice of the other's rows."""
        small, large = some.last.test, of.last.test
        return small.rows < large.rows and self._share(large, small) >= _NEARLY_ALL

    @cached_property
    def _real(self) -> list[Round]:
        """A dummy counts only if there is no other model."""
        return [each for each in self.rounds if not is_dummy(each.last.use.estimator)] or self.rounds

    def _share(self, seen: Snapshot, tested: Snapshot) -> float:
        """Of the tested rows, among those seen."""
        if seen is tested:
            return 1
        if (seen, tested) not in self._shares:
            self._shares[seen, tested] = float(self.lineage.shared(seen, tested).mean())
        return self._shares[seen, tested]

    def _is_test(self, found: Round) -> bool:
        """Rows that were set aside as a test count as one, even if the model then learned from them."""
        scored, fit = found.last, found.last.fit
        if fit is None or fit.target is None or scored.is_pooled:
            return True
        train, test = fit.inputs, scored.test
        if test is train:
            return False
        if are_equal(array_of(scored.actual.data), array_of(fit.target.data)):
            return self._share(train, test) < _NEARLY_ALL
        if any(len(rows) == test.rows for split in self.log.of(Split) for _, rows in split.folds):
            return True
        if test.rows > train.rows:
            return self._share(test, train) < _NEARLY_ALL
        first = next(each for each in self.rounds if have_same_rows(each.last, scored))
        return (first is not found and self._is_test(first)) or self._share(train, test) < _NEARLY_ALL

    def _tried_by_hand(self) -> list[Scored]:
        """A loop that predicts the test with one setting after another is scoring it, with or without a metric."""
        tests = [each for each in self.scores if each.fit and each.use.inputs is not each.fit.inputs]
        last = next((each for each in tests if each.use is tests[-1].use), None)
        if last is None or not last.is_plain:
            return []
        linked = {use.line for each in self.scores for link in each.links for use in link.uses}
        loops: dict[Line, list[Use]] = {}
        for use in predictions(self.log):
            is_alike = use.inputs is last.test and use.method == last.use.method
            if is_alike and use.fit and use.turn < last.use.turn and use.line not in linked:
                loops.setdefault(use.line, []).append(use)
        tried = [
            use for loop in loops.values() if len({settings_of(use) for use in loop}) > 2 for use in loop
        ]
        return [each for use in tried if np.isfinite((each := last.as_for(use)).value)]

    def _by_hand(self) -> list[Scored]:
        """Those of the last line that predicts unseen rows, after the last call of a metric on such rows."""
        tests = [each for each in self.scores if not each.fit or each.test is not each.fit.inputs]
        fallback: list[Scored] = []
        for found in self._unscored(after=tests[-1].use.turn if tests else -1):
            last = found[-1]
            assert last.fit is not None
            if any(self._share(test, last.test) > _MOST for test in {each.test for each in tests[-2:]}):
                continue
            is_printed = self.printed.times(last.value, last.turn) > 0
            if tests and tests[-1].turn > last.turn and not is_printed:
                continue  # as for a submission, before the score
            if self._share(last.fit.inputs, last.test) < _MOST or (is_printed and not tests):
                return found
            fallback = min(fallback or found, found, key=lambda each: each[-1].test.rows)
        return [] if self.scores else fallback

    def _unscored(self, after: int) -> Iterator[list[Scored]]:
        """Line by line from the last: its predictions, with those of other lines for the same rows."""
        scored = {each.use.inputs for each in self.scores}
        uses = [use for use in predictions(self.log) if use.turn > after and use.inputs not in scored]
        uses = [use for use in uses if use.inputs.rows >= _FEWEST_ROWS]
        answers = Answers(self.log.of(Split), self.lineage, self.printed)
        latest = {use.line: use for use in uses}
        for last in sorted(latest.values(), key=lambda use: -use.turn)[:_LINES_TRIED]:
            same = [use for use in uses if use.line == last.line or use.inputs is last.inputs]
            if found := answers.scores([use for use in same if use.method == "predict"] or same):
                yield found
