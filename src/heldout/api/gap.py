"""heldout.gap"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from heldout.api.boundary import guarded
from heldout.api.config import combine, named, text_of
from heldout.api.files import PathLike
from heldout.api.inputs import files_read
from heldout.api.keywords import GapKeywords
from heldout.api.kinds import check_rule_names
from heldout.api.records import judged
from heldout.api.report import Report
from heldout.contamination.gap.job import run_gap
from heldout.contamination.gap.record import GapSettings
from heldout.contamination.reading.harness_logs import log_files


@guarded()
def gap(results: Any, *, config: PathLike | None = None, **settings: Unpack[GapKeywords]) -> Report:
    """Tell which language models do worse on fresh questions than on the public ones.

    `results` is a table or frame with the columns `model`, `set` and `correct` (and `total`, for counts) or
    `model` and `gap`, or a folder of lm-evaluation-harness sample logs. `loglikelihood` may be a table, a frame,
    or a mapping from model to value.

    >>> import heldout
    >>> counts = {"model": ["m", "m"], "set": ["public", "fresh"], "correct": [820, 690], "total": [1000, 1000]}
    >>> heldout.gap(counts).summary
    '1 of 1 model does worse on fresh questions.'
    """
    chosen = combine(GapSettings, config, settings)
    known = chosen.get("loglikelihood")
    if isinstance(known, Mapping) and "model" not in known:
        known = {"model": list(known), "loglikelihood": list(known.values())}
    source = Path(text_of(results)).name
    parsed = GapSettings.parse(named(chosen, "loglikelihood"))
    check_rule_names(parsed)
    record = judged("gap", run_gap(results, known, parsed, source))
    return Report(record, gap_inputs(results, config, chosen))


def gap_inputs(results: Any, config: PathLike | None, settings: Mapping[str, Any]) -> list[Path]:
    """Every file that `gap` reads with these settings."""
    return [*files_read(results, config, settings), *log_files(results)]
