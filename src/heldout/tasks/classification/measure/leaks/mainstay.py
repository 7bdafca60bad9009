"""One column that carries most of what is known of the class. Only the user can say if it is known in time."""

from contextlib import suppress

from heldout._arrays import Floats
from heldout._rows import squares
from heldout.measure.study import Study
from heldout.schema.leaks import Leak, Loss
from heldout.stats.scores import UndefinedError
from heldout.tasks.classification.measure.leaks.refits import Refit, Showing
from heldout.tasks.classification.measure.leaks.sample import ClassSample
from heldout.tasks.classification.measure.leaks.suspects import with_clue
from heldout.tasks.classification.task import classification_of

_WORTH_A_REFIT = 0.93  # left unexplained by the column alone
_LEAST_SKILL = 0.1
_CARRIES = 0.45  # of the skill of all inputs
_Z = 3
_OF_CHANCES = {"brier", "log_loss", "auc", "average_precision"}


def mainstay(study: Study, sample: ClassSample, leak: Leak) -> Leak | None:
    """The leak with its figures, if the other inputs cannot make up for it."""
    if leak.unexplained > _WORTH_A_REFIT:
        return None
    refit = Refit(study, sample, leak.columns)
    without = refit.showing()
    if 1 - without.unexplained > 1 - _CARRIES or not refit.columns:
        return None
    with_it = Refit(study, sample, ()).showing()
    gains = refit.weights * (squares(refit.actual - without.shares) - squares(refit.actual - with_it.shares))
    skill, lost = 1 - with_it.unexplained, without.unexplained - with_it.unexplained
    if skill < _LEAST_SKILL or lost < _CARRIES * skill or gains.mean() < _Z * gains.std() / len(gains) ** 0.5:
        return None
    return with_clue(leak, losses=_losses(study, refit, with_it, without))


def _losses(study: Study, refit: Refit, *showings: Showing) -> tuple[Loss, ...]:
    """In the verdict's metric, and in AUC. One of calls can hide the damage, so the Brier score stands in for it."""
    from heldout.tasks.classification.metrics import metrics_for

    task, rows = classification_of(study), refit.sample.rows
    weights = refit.weights if (own := study.weights(rows)) is None else refit.weights * own
    # The refit gives probabilities, whatever the user's model does.
    metrics = metrics_for(task.classes, task.answers._replace(form="probabilities", cutoff=0.5), None)
    verdicts = study.settings.metric if study.settings.metric in _OF_CHANCES else "brier"
    found = []
    for metric in (metrics[name] for name in dict.fromkeys([verdicts, "auc"]) if name in metrics):
        with suppress(UndefinedError):
            with_it, without = (
                metric.value(study.actual[rows], _as_held(each, study), weights) for each in showings
            )
            found.append(Loss(metric=metric.label, with_it=with_it, without=without))
    return tuple(found)


def _as_held(showing: Showing, study: Study) -> Floats:
    return showing.shares[:, 1] if study.actual.ndim == 1 else showing.shares
