"""Results on a benchmark's items, from harness logs. `doc_id` starts anew in each task, so `doc` decides."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl

from heldout.contamination.reading.benchmark import Benchmark
from heldout.contamination.reading.harness_logs import Log, grouped, groups_of, within
from heldout.contamination.reading.harness_samples import (
    Question,
    Scores,
    read_questions,
    read_scores,
    reading_notes,
)
from heldout.contamination.reading.item_finder import Fit, ItemFinder
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.tables.cells import listed

_BY_TABLE = "give `results` as a table of `row` and `correct`"


class Claim(NamedTuple):
    """A question of a log, and the items that it may be."""

    at: int
    fit: Fit
    rows: tuple[int, ...]


@dataclass(frozen=True)
class Matched:
    log: Log
    questions: list[Question]
    claims: list[Claim]

    @cached_property
    def rows(self) -> set[int]:
        return {row for claim in self.claims for row in claim.rows}


def logged_results(
    logs: Sequence[Log], score: str | None, benchmark: Benchmark, notes: list[str]
) -> pl.DataFrame:
    finder, groups, items = ItemFinder(benchmark), groups_of(logs), len(benchmark.texts)
    results: list[tuple[str, float | None, float]] = []
    read: list[tuple[Log, Scores]] = []
    for model, own in grouped(logs, lambda log: log.model).items():
        matched = [_matched(log, finder) for log in own]
        if not any(question.doc for each in matched for question in each.questions):
            scores = [read_scores(each.log, each.questions, score, notes) for each in matched]
            results += [(model, *result) for result in _by_number(matched, scores, items, notes)]
            read += zip(own, scores, strict=True)
            continue
        for name, parts in _kept_apart(model, _of_benchmark(matched, items), groups).items():
            scores = [read_scores(each.log, each.questions, score, notes) for each in parts]
            results += [(name, *result) for result in _by_text(name, parts, scores, notes).items()]
            read += zip((each.log for each in parts), scores, strict=True)
    used = {log.path for log, _ in read}
    if not results:
        raise HeldoutError(
            f"The logs of {words.listing(_tasks(logs))} are not of {benchmark.cells.source}: too few of their "
            f"questions have the text of an item's {listed(benchmark.fields)}. Give this benchmark's logs, "
            f"choose a `field` that they hold, or {_BY_TABLE}."
        )
    if others := [log for log in logs if log.path not in used]:
        notes.append(
            f"Left out, as they are not of this benchmark: the logs of {words.listing(_tasks(others))}."
        )
    if lacking := sorted({log.model for log in others} - {log.model for log, _ in read}):
        notes.append(f"There is no log of this benchmark for {words.listing(lacking)}.")
    notes += reading_notes(read)
    return pl.DataFrame(results, {"model": str, "row": float, "correct": float}, orient="row")


def _tasks(logs: Sequence[Log]) -> list[str]:
    return list(dict.fromkeys(log.task for log in logs))


def _matched(log: Log, finder: ItemFinder) -> Matched:
    questions = read_questions(log)
    found = (finder.find(question.doc) for question in questions)
    return Matched(
        log, questions, [Claim(at, fit, tuple(rows)) for at, (fit, rows) in enumerate(found) if rows]
    )


def _of_benchmark(matched: Sequence[Matched], items: int) -> list[Matched]:
    """A log is a part of the benchmark, or the benchmark a part of it, or a sample of several logs."""
    close = [
        each
        for each in matched
        if 2 * min(len(each.claims), len(each.rows)) > min(len(each.questions), items)
    ]
    if close or 2 * len({row for each in matched for row in each.rows}) <= items:
        return close
    return [each for each in matched if each.claims]


def _kept_apart(
    model: str, matched: Sequence[Matched], groups: Mapping[str, Sequence[str]]
) -> dict[str, list[Matched]]:
    """Tasks that share out the items make one result. Tasks that put the same items in other ways each make one."""
    if not _ask_the_same(matched):
        return {model: list(matched)} if matched else {}

    def widest_group(each: Matched) -> str:
        for group in sorted(groups, key=lambda group: -len(within(group, groups))):
            beneath = within(group, groups)
            if each.log.task in beneath and not _ask_the_same([m for m in matched if m.log.task in beneath]):
                return group
        return each.log.task

    return {f"{model} ({name})": parts for name, parts in grouped(matched, widest_group).items()}


def _ask_the_same(matched: Sequence[Matched]) -> bool:
    """Whether a log mostly repeats the items of others. A few questions recur in any large group."""
    asked = Counter(row for each in matched for row in each.rows)
    sizes = [min(len(each.claims), len(each.rows)) for each in matched]
    return sum(sizes) > len(asked) and any(
        2 * sum(asked[row] > 1 for row in each.rows)
        > max(len(each.rows), min(len(each.questions), len(asked)))
        for each in matched
    )


def _by_text(
    name: str, parts: Sequence[Matched], scores: Sequence[Scores], notes: list[str]
) -> dict[int, float]:
    answers = [
        (claim, each.questions[claim.at].doc_id, own.values[claim.at])
        for each, own in zip(parts, scores, strict=True)
        for claim in each.claims
    ]
    results: dict[int, float] = {}
    doubted: set[int] = set()
    # The best fits choose first. Among duplicates `doc_id` decides, and then the order.
    answers.sort(key=lambda answer: answer[0].fit, reverse=True)
    for (_, rows), rivals in grouped(answers, lambda answer: (answer[0].fit, answer[0].rows)).items():
        free = [row for row in rows if row not in results and row not in doubted]
        if len(rivals) > len(free) and len({value for *_, value in rivals}) > 1:
            doubted.update(free)
            continue
        numbered = {doc_id: value for _, doc_id, value in rivals}
        if len(numbered) == len(rivals) and numbered.keys() <= set(map(str, free)):
            results |= {int(doc_id): value for doc_id, value in numbered.items()}
        else:
            results |= zip(free, (value for *_, value in rivals), strict=False)
    notes.append("The logs' questions were matched to the items by their text.")
    if spare := sum(len(each.questions) for each in parts) - len(results):
        notes.append(f"Left out {words.count(spare, 'question')} of {name} with no item of their own.")
    if doubted:
        notes.append(
            f"Left out {words.count(len(doubted), 'item')} of {name} that several questions with different scores fit."
        )
    return results


def _by_number(
    matched: Sequence[Matched], scores: Sequence[Scores], items: int, notes: list[str]
) -> list[tuple[float | None, float]]:
    ids = [question.doc_id for each in matched for question in each.questions]
    logs = [each.log for each in matched]
    if len(set(ids)) < len(ids) or any(
        log.run and log.run.sizes.get(log.task, items) != items for log in logs
    ):
        raise HeldoutError(
            f"The logs of {words.listing(_tasks(logs))} have no `doc`, and their `doc_id` does not count this "
            f"benchmark's {words.count(items, 'item')}. Give the logs as they were written, or {_BY_TABLE}."
        )
    notes.append("A log with no `doc` was matched by its `doc_id`, taken for the item's number.")
    rows = pl.Series(ids).cast(pl.Float64, strict=False)
    return list(zip(rows, (value for own in scores for value in own.values), strict=True))
