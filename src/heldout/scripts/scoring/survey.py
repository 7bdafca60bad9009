"""A script's scores, sorted into tests and scores of a model's own rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from heldout.scripts.rows import Lineage
from heldout.scripts.scoring.by_hand import Answers
from heldout.scripts.scoring.links import Link
from heldout.scripts.scoring.rounds import Round, have_same_rows, rounds_of
from heldout.scripts.scoring.scored import Scored, predictions, scored_by, scored_in, swapped
from heldout.scripts.values import are_equal, array_of
from heldout.tracing.log import Line, Log, Score, Snapshot, Split, Use

_NEARLY_ALL = 0.98
_FEWEST_ROWS = 10  # Fewer predictions are a demonstration, and no test.
_LINES_TRIED = 4  # for a score by hand
_ALIKE = 0.7  # the correlation at which scored values are taken to come from a prediction


def is_dummy(estimator: Any) -> bool:
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return type(last).__name__.startswith("Dummy")


class Survey:
    def __init__(self, log: Log, lineage: Lineage) -> None:
        self.log, self.lineage = log, lineage
        self._shares: dict[tuple[Snapshot, Snapshot], float] = {}
        self._uses = predictions(log)
        linked, self.unlinked = scored_in(log)
        linked = sorted([*linked, *self._loosely_linked(linked)], key=lambda each: each.turn)
        self.rounds = rounds_of([each for each in linked if np.isfinite(each.value)])
        self.rounds += rounds_of(self._by_hand(linked))

    @cached_property
    def tests(self) -> list[Round]:
        """Those that may be the result. A dummy is one only if there is no other."""
        tests = [each for each in self.rounds if self._is_test(each)]
        real = [each for each in self.rounds if not is_dummy(each.last.use.estimator)]
        return [each for each in tests if each in real] if real else tests

    def last_resort(self) -> Round | None:
        """Where every score is of rows that the model has learned from: the last model's, on the fewest rows."""
        rounds = [each for each in self.rounds if not is_dummy(each.last.use.estimator)] or self.rounds
        own = [each for each in rounds if each.last.fit is rounds[-1].last.fit]
        return min(own, key=lambda each: each.last.test.rows, default=None)

    def rivals(self, of: Round) -> list[Round]:
        """The tests by the same metric on the same rows, itself included."""
        same = [each for each in self.tests if each.last.metric == of.last.metric and each.has_rows_of(of)]
        return self.alternatives(same) or [of]

    @staticmethod
    def alternatives(rounds: Sequence[Round]) -> list[Round]:
        """Without those that probe a model, as by shuffling a column or by training it on ever more rows."""
        firsts: dict[int, Scored] = {}
        sizes: dict[tuple[Line, str], list[int]] = {}
        for each in rounds:
            firsts.setdefault(id(each.last.use.estimator), each.last)
            sizes.setdefault(each.place, []).append(each.last.fit.inputs.rows if each.last.fit else 0)
        curves = {place for place, rows in sizes.items() if len(rows) > 2 and all(np.diff(rows) > 0)}
        ends = {each.place: each for each in rounds}
        return [
            each
            for each in rounds
            if (each.place not in curves or each is ends[each.place])
            and (
                (first := firsts[id(each.last.use.estimator)]).fit is not each.last.fit
                or first.use.inputs is each.last.use.inputs
            )
        ]

    def calls_for_each_kept(self, place: tuple[Line, str]) -> float:
        """More than 1 where the log has forgotten some of a line's scores."""
        kept = sum((score.line, score.name) == place for score in self.log.of(Score))
        return max(self.log.calls.get(place, 0) / kept, 1) if kept else 1

    def is_part(self, some: Round, *, of: Round) -> bool:
        """Whether it scores one slice of the other's rows."""
        small, large = some.last, of.last
        return small.test.rows < large.test.rows and self.share(large.test, small.test) >= _NEARLY_ALL

    def share(self, seen: Snapshot, tested: Snapshot) -> float:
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
        if test is train or (
            test.rows == train.rows
            and are_equal(array_of(scored.actual.data), array_of(fit.target.data))
            and self.share(train, test) >= _NEARLY_ALL
        ):
            return False
        if any(len(rows) == test.rows for split in self.log.of(Split) for _, rows in split.folds):
            return True
        if test.rows > train.rows:
            return self.share(test, train) < _NEARLY_ALL
        first = next(each for each in self.rounds if have_same_rows(each.last, scored))
        if first is not found and self._is_test(first):
            return True
        # Asked last, and only if there is a choice, since it is slow.
        return (
            all(have_same_rows(each.last, scored) for each in self.rounds)
            or self.share(train, test) < _NEARLY_ALL
        )

    def _loosely_linked(self, linked: Sequence[Scored]) -> list[Scored]:
        """Scores of predictions that were changed in a way that cannot be learned, as by adding a trend back."""
        used = {use.turn for each in linked for link in each.links for use in link.uses}
        found = []
        for score in self.unlinked:
            uses = [u for u in self._uses if u.turn < score.turn and u.output.rows == score.predicted.rows]
            if uses and uses[-1].turn not in used:
                way = swapped(score) if self._is_swapped(score, uses[-1]) else score
                if len(np.unique(array_of(way.predicted.data))) > 1:  # A constant is a baseline.
                    found.append(scored_by(way, [Link((uses[-1],), None)]))
                    used.add(uses[-1].turn)
        return found

    def _is_swapped(self, score: Score, use: Use) -> bool:
        return False

    def _by_hand(self, linked: Sequence[Scored]) -> list[Scored]:
        """The predictions of the last line that predicts rows which no metric was called on."""
        last_turn = max(
            (each.use.turn for each in linked if each.fit and each.test is not each.fit.inputs), default=-1
        )
        tested = {each.use.inputs for each in linked}
        uses = [
            u
            for u in self._uses
            if u.turn > last_turn and u.inputs not in tested and u.inputs.rows >= _FEWEST_ROWS
        ]
        answers, own_rows = Answers(self.log.of(Split), self.lineage), []
        for line in list(dict.fromkeys(use.line for use in reversed(uses)))[:_LINES_TRIED]:
            latest = next(use for use in reversed(uses) if use.line == line)
            if (last := answers.scored(latest)) is None or last.fit is None:
                continue
            if any(
                self.share(each.test, last.test) > 1 - _NEARLY_ALL
                and (each.fit is None or each.test is not each.fit.inputs)
                for each in linked[-1:]
            ):
                continue
            # Other lines that predict the same rows are its rivals. Labels come before chances.
            same = [u for u in uses if u.line == line or u.inputs is latest.inputs]
            same = [u for u in same if u.method == "predict"] or same
            found = [scored for use in same if (scored := answers.scored(use))]
            if self.share(last.fit.inputs, last.test) < 0.5 or (
                not linked
                and last.test.rows < last.fit.inputs.rows
                and not own_rows
                and len(uses) == len(same)
            ):
                return found
            own_rows = own_rows or found
        return [] if linked else own_rows
