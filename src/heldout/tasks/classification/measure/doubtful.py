"""Rows whose labels go against what a model that never saw them is sure of."""

import numpy as np
from scipy.special import gammainc

from heldout._arrays import Floats, Ints
from heldout._rows import by_class, likeliest
from heldout.measure.examples import example_rows
from heldout.measure.good.rivals import contests
from heldout.measure.study import Scored, Study
from heldout.schema.doubtful import SURE, DoubtfulLabels, DoubtfulRow
from heldout.stats.design import design_effect
from heldout.stats.intervals import Resampler
from heldout.tasks.classification.task import classification_of

_ROWS_SHOWN = 10
_NEVER_SURER = 0.001  # A forest's 100% is not meant as a promise that no row in a thousand will miss.


def measure_doubtful_labels(study: Study) -> DoubtfulLabels:
    """Each row counts once, whatever its weight."""
    is_own = classification_of(study).answers.form == "probabilities"
    scored = study.scored if is_own else _by_plain_models(study)
    doubt = 1 - by_class(scored.predicted).max(axis=1)
    is_missed = likeliest(scored.predicted) != likeliest(scored.actual)
    sure = np.flatnonzero(doubt <= 1 - SURE + 1e-12)
    misses, allowed = is_missed[sure].astype(np.float64), doubt[sure].clip(min=_NEVER_SURER)
    chance, surest_share, excess = 1.0, None, misses - allowed
    if excess.sum() > 0:
        effect = design_effect(Resampler(scored.resampler.units[sure]), excess)
        chance = gammainc(misses.sum() / effect, allowed.sum() / effect)  # the tail of Poisson's distribution
        # Rows that tie with the middle one count half.
        surest_share = excess @ (1 + np.sign(np.median(doubt[sure]) - doubt[sure])) / 2 / excess.sum()
    return DoubtfulLabels(
        is_own=is_own,
        sure_rows=len(sure),
        misses=int(misses.sum()),
        expected=allowed.sum(),
        chance=chance,
        surest_share=surest_share,
        worst=_worst(study, scored, np.flatnonzero(is_missed)),
    )


def _by_plain_models(study: Study) -> Scored:
    held = contests(study)
    blends = [np.mean(list(contest.predicted.values()), axis=0) for contest in held]
    return study.tested_on(np.concatenate([contest.test for contest in held]), np.concatenate(blends)).scored


def _worst(study: Study, scored: Scored, missed: Ints) -> tuple[DoubtfulRow, ...]:
    """By how far the likeliest class leads the label."""
    names = classification_of(study).known_classes.by_column
    shares: Floats = by_class(scored.predicted[missed])
    label, guess = likeliest(scored.actual[missed]), likeliest(scored.predicted[missed])
    lead = shares.max(axis=1) - shares[np.arange(len(missed)), label]
    worst = np.argsort(-lead, kind="stable")[:_ROWS_SHOWN]
    return tuple(
        DoubtfulRow(
            **dict(row), label=names[label[at]], likeliest=names[guess[at]], probability=shares[at].max()
        )
        for at, row in zip(worst, example_rows(study, scored.rows[missed[worst]], most=None), strict=False)
    )
