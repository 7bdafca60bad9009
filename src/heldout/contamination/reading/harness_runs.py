"""The results file that lm-evaluation-harness writes beside a run's logs. Only it says which model was run."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heldout.contamination.reading.harness_text import opened, start_of
from heldout.schema.exceptions import HeldoutError

DATE = r"_(\d{4}-\d\d-\d\dT[\d.-]*\d)"


@dataclass(frozen=True)
class Run:
    path: Path
    model_args: Mapping[str, str]
    filters: Mapping[str, list[str]]  # of each task, in the order in which its log has them
    groups: Mapping[str, list[str]]  # the tasks and groups directly in each
    sizes: Mapping[str, int]  # how many items each task has, whatever `--limit` was

    @property
    def date(self) -> str:
        return found[1] if (found := re.search(DATE, self.path.name)) else ""

    @property
    def title(self) -> str:
        """The x of `--output_path x.json`."""
        return re.sub(rf"({DATE})?\.json.*", "", self.path.name)


def run_files(folder: Path) -> list[Path]:
    files = sorted([*folder.glob("*.json"), *folder.glob("*.json.*")])
    return [path for path in files if re.match(r'(?s)\s*\{(?!\s*"doc_id").*"results":\s*\{', start_of(path))]


def read_runs(folder: Path) -> list[Run]:
    runs = []
    for path in run_files(folder):
        try:
            with opened(path) as text:
                content = json.load(text)
            if "config" in content:
                runs.append(_run(path, content))
        except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
            raise HeldoutError(
                f"{path} is not a whole results file of lm-evaluation-harness. Restore it, or move it away."
            ) from None
    return runs


def _run(path: Path, content: dict[str, Any]) -> Run:
    args = content["config"].get("model_args") or {}
    if isinstance(args, str):
        args = dict(pair.strip().partition("=")[::2] for pair in args.split(","))
    return Run(
        path,
        {key: str(value) for key, value in args.items()},
        {
            task: [each["name"] for each in config.get("filter_list") or [{"name": "none"}]]
            for task, config in content.get("configs", {}).items()
        },
        {group: list(map(str, parts)) for group, parts in content.get("group_subtasks", {}).items() if parts},
        {task: int(sizes["original"]) for task, sizes in content.get("n-samples", {}).items()},
    )
