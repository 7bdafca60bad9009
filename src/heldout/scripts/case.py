"""All that a measurement of a script may look at."""

from dataclasses import dataclass

from heldout.scripts.evaluation import Evaluation
from heldout.scripts.rows import Lineage
from heldout.scripts.settings import TraceSettings
from heldout.tracing.log import Log
from heldout.tracing.running import Launch


@dataclass(frozen=True, eq=False)
class Case:
    settings: TraceSettings
    log: Log
    lineage: Lineage
    evaluation: Evaluation
    launch: Launch | None  # how to run it again; None for a block
