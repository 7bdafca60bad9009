"""Audits that measure no more than some rules need."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from heldout.api.kinds import every_rule
from heldout.tasks.classification import stages as classification
from heldout.tasks.regression import stages as regression


@contextmanager
def only_stages_of(*rules, also=()):
    """A context in which an audit makes the score, the baselines, what these rules read, and `also`."""
    fields = {"metrics", "baselines", *also}
    for name, rule in every_rule().items():
        if name in rules:
            fields |= {*rule.needs, *rule.reads}
    with ExitStack() as patches:
        for task in (regression, classification):
            kept = [stage for stage in task.STAGES if stage.field in fields]
            patches.enter_context(patch.object(task, "STAGES", kept))
        yield
