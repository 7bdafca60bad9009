"""Where a trial's training and test rows came from."""

from typing import NamedTuple

import numpy as np

from heldout._arrays import Ints
from heldout.scripts.case import Case
from heldout.scripts.evaluation import Trial
from heldout.scripts.leaks.flow import Flow, Flows
from heldout.tracing.log import CrossValidation, Use


class Sides(NamedTuple):
    train: Flow
    test: Flow


def sides_of(case: Case, flows: Flows, trial: Trial) -> Sides:
    source = trial.source
    if isinstance(source, CrossValidation):
        train_rows, test_rows = fold_of(case, trial, source)
        train, test, fitted, tested = source.inputs, source.inputs, source.turn, source.turn
    else:
        train, test = trial.train, trial.test
        train_rows, test_rows = np.arange(train.rows), np.arange(test.rows)
        uses = (use.turn for use in case.log.of(Use) if use.fit is source and use.inputs is test)
        tested = next(uses, case.evaluation.last_turn)
        fitted = source.turn if source else tested
    test_flow = flows.of(test, test_rows, tested)
    # A fit that chose columns from the training rows alone is no leak, and shows on only one side.
    return Sides(flows.of(train, train_rows, fitted, test_flow.fits), test_flow)


def fold_of(case: Case, trial: Trial, source: CrossValidation) -> tuple[Ints, Ints]:
    return source.folds[[t for t in case.evaluation.trials if t.source is source].index(trial)]
