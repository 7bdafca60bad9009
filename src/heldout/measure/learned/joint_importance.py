"""What related columns are worth when they are shuffled as one."""

from heldout.measure.learned.importance import shuffle_columns
from heldout.measure.study import Study
from heldout.schema.learning import JointImportance


def measure_joint_importance(study: Study) -> tuple[JointImportance, ...]:
    joint = [
        JointImportance(columns=columns, **importance.model_dump())
        for columns, importance in shuffle_columns(study).importance.items()
        if len(columns) > 1
    ]
    return tuple(sorted(joint, key=lambda found: -found.mean))
