"""Audits that measure no more than some rules need."""

from unittest.mock import patch

from heldout.api.kinds import every_rule
from heldout.tasks.regression import stages as job


def only_stages_of(*rules, also=()):
    """A context in which an audit makes the score, the baselines, what these rules read, and `also`."""
    fields = {"metrics", "baselines", *also}
    for name, rule in every_rule().items():
        if name in rules:
            fields |= {*rule.needs, *rule.reads}
    return patch.object(job, "STAGES", [stage for stage in job.STAGES if stage.field in fields])
