"""What tracing a script showed."""

from typing import Literal

from heldout.schema.audit import AuditRecord
from heldout.schema.findings import Judgement, Measured
from heldout.scripts.leaks.record import EarlySteps, Resampling, SeenRows
from heldout.scripts.replay.record import Replay
from heldout.scripts.score import Damage, ScriptScore
from heldout.scripts.settings import TraceSettings
from heldout.scripts.tuning.record import Tuning


class Traced(Measured):
    KNOWN_TO_ALL = ("score",)

    settings: TraceSettings
    script: str
    arguments: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    score: ScriptScore | None = None  # None if none was seen
    seen_rows: SeenRows | None = None
    early_steps: EarlySteps | None = None
    resampling: Resampling | None = None
    tuning: Tuning | None = None
    replay: Replay | None = None
    audit: AuditRecord | None = None

    def damage_by(self, rule: str) -> Damage | None:
        found = {
            "trained-on-test": self.seen_rows,
            "fitted-before-split": self.early_steps,
            "resampled-before-split": self.resampling,
            "tuned-on-test": self.tuning,
            "answer-in-inputs": self.replay,
        }.get(rule)
        return found.damage if found else None


class TraceRecord(Traced, Judgement):
    kind: Literal["trace"] = "trace"
