"""The sample logs of lm-evaluation-harness: MODEL/samples_TASK_DATE.jsonl, a line for each question and filter."""

import glob
import json
import re
from pathlib import Path
from typing import Any

import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed

_LOG_NAME = re.compile(r"samples_(.+?)(_\d{4}-\d\d-\d\dT[\d.-]+)?\.jsonl")
_USUAL_METRICS = ("exact_match", "acc", "acc_norm")


def log_files(source: Any) -> list[Path]:
    """The logs in a folder or a glob; none if the source is anything else."""
    if not isinstance(source, str | Path):
        return []
    pattern = f"{glob.escape(str(source))}/**/*.jsonl" if Path(source).is_dir() else str(source)
    found = (Path(name) for name in glob.glob(pattern, recursive=True))  # noqa: PTH207
    return sorted(path for path in found if _LOG_NAME.fullmatch(path.name))


def read_logs(files: list[Path], score: str | None) -> tuple[pl.DataFrame, list[str]]:
    """Counts of right answers for each model and task, and notes on what was read."""
    runs: dict[tuple[str, str], list[Path]] = {}
    for path in files:
        runs.setdefault((path.resolve().parent.name, _LOG_NAME.sub(r"\1", path.name)), []).append(path)
    # The date in the name decides, since the folders of runs may be called anything.
    latest = {
        key: max(paths, key=lambda path: (_LOG_NAME.sub(r"\2", path.name), path))
        for key, paths in runs.items()
    }
    notes = [f"Left out {path}, as there is a later log." for path in files if path not in latest.values()]
    rows = []
    for (model, task), path in latest.items():
        answers, read = read_answers(path, score)
        rows.append(
            {
                "model": model.replace("__", "/"),
                "set": task,
                "correct": sum(answers.values()),
                "total": len(answers),
            }
        )
        notes.append(f"Read {read} from the logs of {task}.")
    return pl.DataFrame(rows), list(dict.fromkeys(notes))


def read_answers(path: Path, score: str | None) -> tuple[dict[str, float], str]:
    """Each question's score by its `doc_id`, and what was read."""
    metric, _, wanted = (score or "").partition(",")
    answers: dict[str, float] = {}
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                sample = json.loads(line)
                metric = metric or next(
                    name for name in (*sample.get("metrics", ()), *_USUAL_METRICS) if name in sample
                )
                wanted = wanted or sample.get("filter", "")
                if sample.get("filter", wanted) == wanted:
                    answers.setdefault(str(sample["doc_id"]), float(sample[metric]))
            except (KeyError, StopIteration) as absent:
                field = absent.args[0] if absent.args else "exact_match"
                raise HeldoutError(
                    f"{path} line {number} has no '{field}'. Name its metric with `score`."
                ) from None
            except (ValueError, TypeError, AttributeError, RecursionError) as error:
                raise HeldoutError(
                    f"{path} line {number} is not a sample with a score ({revealed(str(error))}). Mend it."
                ) from None
    if not answers or not all(0 <= answer <= 1 for answer in answers.values()):
        raise HeldoutError(
            f"{path} has no scores from 0 to 1 for '{metric},{wanted}'. Choose others with `score`."
        )
    return answers, f"{metric} under the filter {wanted}" if wanted else metric
