"""Each model's count of right answers on the sets that harness logs hold. A set is a task, or a group of them."""

import json
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from heldout.contamination.reading.harness_logs import Log, grouped, groups_of, within
from heldout.contamination.reading.harness_samples import Scores, read_questions, read_scores, reading_notes
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError


def logged_sets(logs: Sequence[Log], named: Collection[str]) -> dict[str, list[str]]:
    """The tasks of each set, by its name in lower case. A group is one set, unless a part of it is `named`."""
    groups = groups_of(logs)
    inner = {part for group in groups for part in within(group, groups)[1:]}
    names = [name for name in dict.fromkeys([*groups, *(log.task for log in logs)]) if name not in inner]
    sets = {}
    for name in names:
        beneath = within(name, groups)
        is_split = any(part.lower() in named for part in beneath[1:])
        if is_split:
            names += [part for part in groups[name] if part not in names]
        if not is_split or name.lower() in named:
            sets[name.lower()] = [part for part in beneath if part not in groups]
    return sets


def logged_counts(
    logs: Sequence[Log], sets: Mapping[str, Sequence[str]], score: str | None, notes: list[str]
) -> pl.DataFrame:
    """For the two sets. Other tasks' logs are not read, since they may have other metrics."""
    public, fresh = sets.values()
    if shared := sorted(set(public) & set(fresh)):
        raise HeldoutError(f"`public` and `fresh` both hold {words.listing(shared)}. Name two separate sets.")
    notes += [
        f"The set {name} is a group: the questions of {words.listing(tasks)} were added up."
        for name, tasks in sets.items()
        if len(tasks) > 1
    ]
    rows, read = [], []
    for model, own in grouped(logs, lambda log: log.model).items():
        for name, tasks in sets.items():
            found = [log for log in own if log.task.lower() in map(str.lower, tasks)]
            if found and (absent := sorted(set(map(str.lower, tasks)) - {log.task.lower() for log in found})):
                raise HeldoutError(
                    f"{model} has no log of {words.listing(absent)}, in the group {name}. "
                    "Give every log of the group, or name one of its tasks."
                )
            scored = _scored(found, f"{name} for {model}", score, notes)
            values = [value for _, scores in scored for value in scores.values]
            # A model with neither set keeps a row, so that it is named as left out.
            rows.append((model, name if found else "", sum(values), len(values)))
            read += scored
    notes += reading_notes(read)
    return pl.DataFrame(rows, {"model": str, "set": str, "correct": float, "total": int}, orient="row")


def _scored(logs: Sequence[Log], what: str, score: str | None, notes: list[str]) -> list[tuple[Log, Scores]]:
    scored, docs, repeats, whole = [], set[int](), 0, 0
    for log in logs:
        questions = read_questions(log)
        scored.append((log, read_scores(log, questions, score, notes)))
        own = {hash(json.dumps(question.doc)) for question in questions if question.doc}
        repeats, docs = repeats + len(own & docs), docs | own
        whole += max(len(questions), log.run.sizes.get(log.task, 0) if log.run else 0)
    if (size := sum(len(scores.values) for _, scores in scored)) < whole:
        notes.append(f"The logs of {what} cover {size:,} of the {whole:,} questions.")
    if repeats:
        notes.append(
            f"The tasks of {what} repeat {words.count(repeats, 'question')}. Each time counts, "
            "which makes the interval too narrow."
        )
    return scored
