"""How often `miscalibrated` warns, on simulated test rows. Run: python -m benchmarks.recalibration [RUNS]"""

import sys

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from heldout._rows import spread
from heldout.rules.evidence import CHANCE
from heldout.stats.intervals import Resampler
from heldout.stats.recalibration import recalibrated
from heldout.tasks.classification.rules.miscalibrated import SLIGHT_SKILL, miscalibrated

_TRAINING_ROWS = 1000


def cases(rows, shift, random):
    """The labels, the true probabilities, and those of each model."""
    inputs = random.normal(size=(_TRAINING_ROWS + rows, 4))
    truth = expit(inputs @ [1.2, -0.8, 0.5, 0] + shift)
    labels = (random.random(len(truth)) < truth).astype(float)

    def fitted(model, columns=inputs):
        model.fit(columns[:_TRAINING_ROWS], labels[:_TRAINING_ROWS])
        return model.predict_proba(columns[_TRAINING_ROWS:])[:, 1]

    true = truth[_TRAINING_ROWS:]
    models = {
        "true": true,
        "logistic": fitted(LogisticRegression()),
        "balanced": fitted(LogisticRegression(class_weight="balanced")),
        "naive Bayes": fitted(GaussianNB(), np.tile(inputs, 6)),
        "overconfident": expit(8 * logit(true)),
    }
    return labels[_TRAINING_ROWS:], true, models


def warns(actual, predicted):
    better = recalibrated(actual, predicted, Resampler(np.arange(len(actual))))
    before, after = (np.mean((actual - each) ** 2) for each in (predicted, better.predicted))
    matters = before - after >= max(miscalibrated.threshold * before, SLIGHT_SKILL * spread(actual))
    return better.chance < CHANCE and matters


def main(runs):
    random = np.random.default_rng(0)
    for rows in (100, 400, 2000):
        counts = {}
        for shift in (0, -2, -4) * runs:
            actual, true, models = cases(rows, shift, random)
            for name, predicted in models.items():
                loss = np.mean((predicted - true) ** 2) / np.mean(true * (1 - true))
                if np.ptp(actual) and (name in {"true", "logistic"} or loss >= 0.2):
                    counts.setdefault(name, []).append(warns(actual, predicted))
        print(rows, {name: f"{sum(each)} of {len(each)}" for name, each in counts.items()}, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
