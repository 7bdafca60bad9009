"""The course of a replay: a sound script is cleared in a run or two, and a leak is then pinned down and priced.

First all test rows of one trial trade answers. If nothing else changes, no answer gets through. If inputs do change,
one row alone is given a false answer, which tells a leak from an honest lag exactly. Where chance in the script
blurs that, more answers are drawn until the statistics decide.
"""

from contextlib import suppress

import numpy as np

from heldout._arrays import Bools, Ints
from heldout.schema import words
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.case import Case
from heldout.scripts.places import place_of
from heldout.scripts.replay import honest, source
from heldout.scripts.replay.answers import surely_placed
from heldout.scripts.replay.dropped import find_dropped
from heldout.scripts.replay.following import evidence, has_same_rows, moves, stands_out
from heldout.scripts.replay.record import Carrier, Replay, Route
from heldout.scripts.replay.runs import Replayer, Seen
from heldout.scripts.score import Damage
from heldout.tracing.sandbox import Sandbox

_HINT = 1.75  # standard errors that are worth another run
_PROOF = 4.5
_MOST_PROBES = 8
_MOST_DRAWS = 5
_FEW_ROWS = 10
_OWN_HIDDEN = "For the honest score, each test row was predicted in a replay that hid its answer."
_HONEST_BY: dict[Route, str] = {
    "inputs": "For the honest score, the model was fitted again with the leaking columns left out, and with each row's "
    "own answer taken out of them. The better score is given, so a plainer repair may do worse.",
    "columns": _OWN_HIDDEN,
    "fit": _OWN_HIDDEN,
    "rows": "For the honest score, the test was given its share of the rows that were left out.",
}


def inquire(case: Case) -> Replay:
    assert case.launch is not None
    with Sandbox(case.launch) as sandbox:
        return _findings(case, Replayer(case, sandbox))


def _findings(case: Case, replayer: Replayer) -> Replay:
    inquiry = _Inquiry(replayer)
    route, carriers = inquiry.route()
    damage: Damage | None = None
    dropped = None if route else find_dropped(replayer)
    if dropped:
        route, damage = "rows", dropped.damage
    elif route == "inputs":
        damage = honest.without_carried(replayer, carriers)
    elif route in {"columns", "fit"}:
        damage = honest.without_own_answers(replayer, refits=route == "columns")
    script = source.Script(case, replayer.answers.name)
    named = [
        Carrier(column=name, place=(line := script.making(name)) and place_of(line)) for name in carriers
    ]
    return Replay(
        runs=replayer.runs,
        target=replayer.answers.name,
        planted_rows=len(inquiry.rows),
        route=route,
        place=next((c.place for c in named if c.place), place_of(script.line_of(route))) if route else None,
        carriers=tuple(named),
        dropped_rows=dropped.rows if dropped else 0,
        damage=damage,
        notes=(*inquiry.notes(), *([_HONEST_BY[route]] if route and damage else [])),
    )


class _Inquiry:
    def __init__(self, replayer: Replayer) -> None:
        self.replayer, self.was = replayer, replayer.original[-1]
        self.rows = replayer.answers.known(self.was.test.rows[surely_placed(replayer.case)])
        self.donors = self._first_donors()
        self.first = replayer.last_trial(self.rows, self.donors)
        self.draws = [moves(self.was, self.first)]
        first = self.draws[0]
        # A part of a target is known to have been planted, so there only the target shows that it arrived.
        is_idle = replayer.answers.is_rest_known and np.array_equal(self.was.actual, self.first.actual)
        if is_idle or np.array_equal(first.before, first.after):
            raise CannotMeasureError(
                f"False values of {replayer.answers.name} did not reach the test rows that the script scores. "
                "If another column is its target, name it with --target."
            )

    def route(self) -> tuple[Route | None, list[str]]:
        first, answers = self.draws[0], self.replayer.answers
        if first.inputs and not (answers.is_own or answers.is_rest_known):
            raise CannotMeasureError(
                f"Both the target and {words.listing(list(first.inputs))} are worked out from "
                f"{answers.name} and more, so a leak cannot be told from an honest input."
            )
        if self._picked_rows_to_score():
            return "scored", []
        chose_others = self._chose_other_columns()
        if chose_others and has_same_rows(self.was, self.first):
            return ("inputs", carriers) if (carriers := self._probe()[0]) else ("columns", [])
        carriers, unsettled = self._probe()
        while not carriers and len(self.draws) < _MOST_DRAWS:
            inputs = {name: self._evidence(name) for name in unsettled}
            strongest = max([self._evidence_in_predictions(), *inputs.values()])
            if strongest < _HINT or max(inputs.values(), default=strongest) > _PROOF or not self._draw():
                break
        carriers += [name for name in unsettled if self._evidence(name) > _PROOF]
        if carriers:
            return "inputs", carriers
        if self._evidence_in_predictions() > _PROOF:
            return "fit", []
        if chose_others:
            raise CannotMeasureError(
                "With false answers the script chose other columns, but its training rows changed too, so that "
                "may be no leak. Check that it chooses them from the training rows alone."
            )
        return None, []

    def notes(self) -> tuple[str, ...]:
        runs = self.replayer.runs
        notes = [
            f"The script was run again {'once' if runs == 1 else f'{runs} times'} to plant false answers. Each replay "
            "had a process of its own and stopped at the score. Its file writes went to a scratch folder, and its "
            "network connections were refused."
        ]
        if not (is_kept := self.draws[0].is_kept).all():
            notes.append(
                f"The replay's split could not be held, so it was judged on the {is_kept.sum():,} of "
                f"{words.count(len(is_kept), 'test row')} that stayed in the test."
            )
        return tuple(notes)

    def _first_donors(self) -> Ints:
        """Trading keeps each class's count and the target's mean, so a sound script does all that it did before."""
        replayer, rows = self.replayer, self.rows
        values = replayer.answers.values
        if len(rows) == 0 or np.ptp(values[replayer.used]) == 0:
            raise CannotMeasureError("The test rows have no answers that could be changed.")
        # Trades within one group would leave that group's mean as it is.
        can_trade = len(rows) >= _FEW_ROWS and np.ptp(values[rows]) > 0 and not self._is_one_group()
        while True:
            donors = replayer.random.permutation(rows) if can_trade else self._any_donors()
            if (values[donors] != values[rows]).any():
                return donors

    def _any_donors(self) -> Ints:
        return self.replayer.random.choice(self.replayer.used, len(self.rows))

    def _is_one_group(self) -> bool:
        """Whether the test rows share a value of some input that no training row has."""
        train, test = self.was.train, self.was.test
        return any(
            np.ptp(values := test.numbers(name)) == 0 and values[0] not in train.numbers(name)
            for name in test.names
            if name in train.positions
        )

    def _picked_rows_to_score(self) -> bool:
        """Traded answers all pass a filter on the target alone, so this one looks at the row too, as at its error."""
        was = self.was
        return (
            self.replayer.case.evaluation.trials[-1].is_partial
            and np.array_equal(was.train.rows, self.first.train.rows)
            and not self.draws[0].is_kept[was.test.rows >= 0].all()
            and has_same_rows(was, self.replayer.control)
        )

    def _chose_other_columns(self) -> bool:
        chosen = set(self.was.train.names)
        return set(self.first.train.names) != chosen and set(self.replayer.control.train.names) == chosen

    def _probe(self) -> tuple[list[str], list[str]]:
        """The columns that one false answer proves to carry it, and those that it leaves in doubt."""
        first, carriers = self.draws[0], list[str]()
        unsettled, tried = list(first.inputs), set[str]()
        is_open = (first.before != first.after) & np.isin(self.was.test.rows, self.rows)
        for _ in range(_MOST_PROBES * has_same_rows(self.was, self.first)):
            waiting = [name for name in unsettled if name not in tried and first.inputs[name][is_open].any()]
            if not waiting:
                break
            row = self._telling_row(waiting, is_open)
            is_open[row] = False
            planted = self.was.test.rows[[row]]
            now = self.replayer.last_trial(planted, self.donors[np.searchsorted(self.rows, planted)])
            if not has_same_rows(self.was, now):
                break
            probe = moves(self.was, now)
            for name in [
                name for name in unsettled if first.inputs[name][row] and name in now.test.positions
            ]:
                if name in probe.inputs and probe.inputs[name][row]:
                    tried.add(name)
                    if self._is_proved(name, now, row):
                        carriers.append(name)
                        unsettled.remove(name)
                elif self._evidence(name) < _PROOF / 2:  # Else it may carry the answers of other rows.
                    unsettled.remove(name)
        return carriers, unsettled

    def _telling_row(self, names: list[str], is_open: Bools) -> int:
        """A row that moved in the likeliest carrier, in as many others as can be, and far."""
        first = self.draws[0]
        sizes = {name: np.abs(first.inputs[name]) / np.abs(first.inputs[name]).max() for name in names}
        likeliest = sizes[max(names, key=self._evidence)]
        planted = np.abs(first.after - first.before)
        worth = sum(size > 0 for size in sizes.values()) + likeliest * planted / planted.max()
        return int(np.argmax(worth * (is_open & (likeliest > 0))))

    def _is_proved(self, name: str, now: Seen, row: int) -> bool:
        if not stands_out(self.was, now, name, row):
            return False
        control = self.replayer.control
        return has_same_rows(self.was, control) and name not in moves(self.was, control).inputs

    def _draw(self) -> bool:
        with suppress(CannotMeasureError):
            self.draws.append(moves(self.was, self.replayer.last_trial(self.rows, self._any_donors())))
            return True
        return False

    def _evidence(self, name: str) -> float:
        return evidence([(run, run.inputs.get(name)) for run in self.draws])

    def _evidence_in_predictions(self) -> float:
        runs = self.draws
        names = {name for run in runs for name in run.predictions}
        return max(
            (evidence([(run, run.predictions.get(name)) for run in runs]) for name in names), default=0
        )
