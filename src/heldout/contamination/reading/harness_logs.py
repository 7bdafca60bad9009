"""Which files are sample logs of lm-evaluation-harness, and of which model and task each one is."""

import glob
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from heldout.contamination.reading.harness_runs import DATE, Run, read_runs, run_files
from heldout.contamination.reading.harness_text import start_of
from heldout.schema import words
from heldout.tables.packing import PACKED_SUFFIXES

Item = TypeVar("Item")
Key = TypeVar("Key")

USUAL_METRICS = ("exact_match", "acc", "acc_norm")
_SUFFIXES = rf"(\.jsonl?|\.ndjson|\.txt|\.log)?({'|'.join(map(re.escape, PACKED_SUFFIXES))})?$"
_NAMING_ARGS = ("peft", "delta", "pretrained", "model", "path", "engine")  # in the harness's own order
# Those that choose the weights. The rest, such as a batch size or a key, make no other model.
_WEIGHT_ARGS = (
    *_NAMING_ARGS,
    *("revision", "subfolder", "gguf_file", "checkpoint", "lora_local_path"),
    *("dtype", "quantization", "load_in_4bit", "load_in_8bit"),
)
_DEFAULTS = ("", "main", "auto", "false", "none")


@dataclass(frozen=True)
class Log:
    path: Path
    model: str
    task: str
    date: str = ""
    run: Run | None = None
    model_args: Mapping[str, str] = field(default_factory=dict)


def log_files(source: Any) -> list[Path]:
    """The logs in a file, a folder or a glob, and the results files beside them; none for any other source."""
    logs = _paths(source)
    return [*logs, *(path for folder in sorted({log.parent for log in logs}) for path in run_files(folder))]


def find_logs(source: Any) -> tuple[list[Log], list[str]]:
    """The latest log of each model and task, and notes on the others."""
    logs = []
    for folder, paths in grouped(_paths(source), lambda path: path.parent).items():
        runs = read_runs(folder)
        logs += [_log(path, runs, paths) for path in paths]
    apart = [
        log for alike in _by_model(logs) for same in _by_model(_by_weights(alike)) for log in _by_place(same)
    ]
    latest, notes = [], []
    for repeats in grouped(apart, lambda log: (log.model, log.task)).values():
        # The date in the name decides, since the folders of runs may be called anything.
        *earlier, last = sorted(repeats, key=lambda log: (log.date, log.path))
        latest.append(last)
        notes += [_superseded(log, last) for log in earlier]
    return latest, notes


def groups_of(logs: Iterable[Log]) -> dict[str, list[str]]:
    """The tasks and groups directly in each group, by any of the results files."""
    groups: dict[str, list[str]] = {}
    for run in {log.run.path: log.run for log in logs if log.run}.values():
        for group, parts in run.groups.items():
            groups[group] = list(dict.fromkeys([*groups.get(group, ()), *parts]))
    return groups


def within(name: str, groups: Mapping[str, Sequence[str]]) -> list[str]:
    """The name, and every group and task beneath it."""
    found = [name]
    for each in found:
        found += [part for part in groups.get(each, ()) if part not in found]
    return found


def _paths(source: Any) -> list[Path]:
    if not isinstance(source, str | PathLike):
        return []
    given = Path(source).expanduser()
    pattern = glob.escape(str(given)) + "/**" * given.is_dir() if given.exists() else str(given)
    found = sorted(Path(name) for name in glob.glob(pattern, recursive=True))  # noqa: PTH207
    return list(filter(_is_log, found))


def _is_log(path: Path) -> bool:
    if re.fullmatch(r"samples_.+\.jsonl", path.name):
        return True  # So that a damaged one is refused, and not passed over.
    if re.match(rf"samples_.+{DATE}\.jsonl{_SUFFIXES}", path.name):
        return True
    start = start_of(path).lstrip("[ \t\r\n")
    try:
        keys = set(json.JSONDecoder().raw_decode(start)[0]) if start.startswith("{") else set()
    except (ValueError, RecursionError):  # The first sample may be longer than what was read.
        return bool(re.match(r'\{\s*"doc_id":\s*\d+,\s*"doc":', start))
    # A table of results may have a `doc_id` too, but it has `correct`.
    signs = {"resps", "filtered_resps", *(() if "correct" in keys else ("metrics", *USUAL_METRICS))}
    return "doc_id" in keys and not signs.isdisjoint(keys)


def _log(path: Path, runs: Sequence[Run], siblings: Sequence[Path]) -> Log:
    stem = re.sub(_SUFFIXES, "", path.name, count=1)
    date = found[1] if (found := re.search(DATE, stem)) else ""
    folder = path.resolve().parent.name.replace("__", "/")
    log = Log(path, folder, re.sub(rf"^samples_|{DATE}", "", stem), date)
    if date and (dated := [run for run in runs if run.date == date]):
        return _of_run(log, dated[0], dated[0].model_args)
    if not date and "__" in stem and not stem.startswith("samples_"):
        return _named_by_arguments(log, runs)
    # One of the two was renamed. That leaves no doubt only where the folder holds one run.
    dates = {
        each for file in (*siblings, *(run.path for run in runs)) for each in re.findall(DATE, file.name)
    }
    return _of_run(log, runs[0], runs[0].model_args) if len(runs) == 1 and len(dates) <= 1 else log


def _named_by_arguments(log: Log, runs: Sequence[Run]) -> Log:
    """Up to 0.4.2 a log is ARGUMENTS_TASK.jsonl, and the next run may write over its results file."""
    name, cuts = log.task, []
    for run in runs:
        own = re.sub("[/=]", "__", ",".join(map("=".join, run.model_args.items())))
        for at in (sign.start() for sign in re.finditer("_", name)):
            if any(known := (name[at + 1 :] in run.filters, name[:at] == own)):
                cuts.append((known, -at, run))
    if not cuts:
        return log
    _, cut, run = max(cuts, key=lambda each: each[:2])
    pairs = (pair.partition("__") for pair in name[:-cut].split(","))
    args = {key: value.replace("__", "/") for key, _, value in pairs}
    return _of_run(replace(log, task=name[1 - cut :]), run, args)


def _of_run(log: Log, run: Run, args: Mapping[str, str]) -> Log:
    model = next((args[key] for key in _NAMING_ARGS if args.get(key)), log.model)
    return replace(log, model=model, run=run, model_args=args)


def _by_weights(logs: Sequence[Log]) -> list[Log]:
    """Logs under one name, with any difference in the weights added to it."""

    def weights(log: Log) -> set[str]:
        args = log.model_args.items()
        return {
            f"{key}={value}" for key, value in args if key in _WEIGHT_ARGS and value.lower() not in _DEFAULTS
        }

    shared = set.intersection(*map(weights, logs))
    return [_renamed(log, sorted(weights(log) - shared)) for log in logs]


def _by_place(logs: Sequence[Log]) -> list[Log]:
    """A task saved under two names may be of two models, since a checkpoint's path is often used again."""
    places = grouped(
        logs, lambda log: (log.path.resolve().parent.name, log.run.title if log.run else "results")
    )
    tasks = [task for each in places.values() for task in {log.task for log in each}]
    if len(set(tasks)) == len(tasks):
        return list(logs)
    differing = [at for at in (0, 1) if len({place[at] for place in places}) > 1]
    return [_renamed(log, [place[at] for at in differing]) for place, each in places.items() for log in each]


def _renamed(log: Log, details: Sequence[str]) -> Log:
    return replace(log, model=f"{log.model} ({', '.join(details)})") if details else log


def _superseded(log: Log, last: Log) -> str:
    note = f"Left out {log.path}, as there is a later log."
    if not (log.run and last.run):
        return f"{note} No results file says that it is of the same model; if not, give each model a folder."
    if differing := sorted({key for key, _ in log.model_args.items() ^ last.model_args.items()}):
        return f"{note} Their runs differ in {words.listing(differing)}; to keep both, rename one's folder."
    return note


def _by_model(logs: Iterable[Log]) -> Iterable[list[Log]]:
    return grouped(logs, lambda log: log.model).values()


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
