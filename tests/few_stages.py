"""Audits of classifiers that make only some measurements."""

from helpers import audit, skipping

from heldout.tasks.classification.stages import STAGES


def audit_only(fields, data, **settings):
    """The score and the baselines are always made. The rules that need any other stage are `skipped`."""
    with skipping(*{stage.field for stage in STAGES} - {"metrics", "baselines", *fields}):
        return audit(data, **settings)
