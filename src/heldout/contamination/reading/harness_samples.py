"""The questions in a log of lm-evaluation-harness, and their scores. A question has a line for each filter."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from heldout.contamination.reading.harness_logs import USUAL_METRICS, Log, grouped
from heldout.contamination.reading.harness_text import opened, start_of
from heldout.contamination.reading.json_array import elements, is_array
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.tables.cells import listed

_BULKY = ("doc", "arguments", "resps", "filtered_resps")


class Line(NamedTuple):
    place: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Question:
    doc_id: str
    doc: Any  # None where the log leaves it out
    lines: list[Line]


class Scores(NamedTuple):
    values: list[float]  # one for each question
    what: str  # the metric, and its filter


def read_questions(log: Log) -> list[Question]:
    questions: dict[tuple[str, str], Question] = {}
    for place, sample in _samples(log):
        if not isinstance(sample, dict) or "doc_id" not in sample:
            raise HeldoutError(f"{place} has no 'doc_id', so it is not a sample. Mend it.")
        doc_id, doc = str(sample["doc_id"]), sample.get("doc") or None
        # Logs that were joined into one file have each `doc_id` several times.
        question = questions.setdefault((doc_id, json.dumps(doc)), Question(doc_id, doc, []))
        question.lines.append(Line(place, {key: sample[key] for key in sample if key not in _BULKY}))
    if not questions:
        raise HeldoutError(f"{log.path} has no samples. Write it again, or move it away.")
    return list(questions.values())


def _samples(log: Log) -> Iterator[tuple[str, Any]]:
    with opened(log.path) as text:
        if is_array(start_of(log.path)):
            yield from ((f"{log.path} record {at}", each) for at, each in elements(text, str(log.path)))
            return
        for number, line in enumerate(text, 1):
            if line.strip():
                try:
                    yield f"{log.path} line {number}", json.loads(line)
                except (ValueError, RecursionError) as error:
                    raise _not_a_sample(f"{log.path} line {number}", error) from None


def _not_a_sample(place: str, error: Exception) -> HeldoutError:
    return HeldoutError(f"{place} is not a sample with a score ({revealed(str(error))}). Mend it.")


def read_scores(log: Log, questions: Sequence[Question], score: str | None, notes: list[str]) -> Scores:
    metric, _, wanted = (part.strip() for part in (score or "").partition(","))
    first = questions[0].lines[0].fields
    metric = metric or next((name for name in _metrics(first) if name in first), USUAL_METRICS[0])
    if "filter" in first:
        chosen, name = _by_filter(log, questions, wanted)
    else:
        chosen, name = _by_position(log, questions, wanted)
    values = []
    for lines in chosen:
        value, *others = {_value(line, metric) for line in lines}
        if others:
            raise HeldoutError(
                f"{lines[-1].place} gives another score to a question that was scored before. "
                "Keep each run of each task in a file of its own."
            )
        values.append(value)
    if repeats := sum(map(len, chosen)) - len(chosen):
        notes.append(f"Dropped {words.count(repeats, 'repeated line')} from {log.path}.")
    if not all(0 <= value <= 1 for value in values):
        raise HeldoutError(
            f"{log.path} has no scores from 0 to 1 for '{metric}'. Choose others with `score`."
        )
    return Scores(values, f"{metric} under {name}" if name else metric)


def _metrics(fields: dict[str, Any]) -> list[str]:
    named = fields.get("metrics")
    return [*(map(str, named) if isinstance(named, list) else ()), *USUAL_METRICS]


def _value(line: Line, metric: str) -> float:
    if metric not in line.fields:
        raise HeldoutError(f"{line.place} has no '{metric}'. Name its metric with `score`.")
    try:
        return float(line.fields[metric])
    except (ValueError, TypeError, OverflowError):
        raise HeldoutError(
            f"{line.place}: '{metric}' is not a number. Choose another metric with `score`."
        ) from None


def _by_filter(log: Log, questions: Sequence[Question], wanted: str) -> tuple[list[list[Line]], str]:
    filtered = [grouped(each.lines, lambda line: str(line.fields.get("filter"))) for each in questions]
    wanted = wanted or next(iter(filtered[0]))
    if not any(wanted in lines for lines in filtered):
        raise _no_filter(log, wanted, list(filtered[0]))
    for question, lines in zip(questions, filtered, strict=True):
        if wanted not in lines:
            raise _incomplete(question)
    return [lines[wanted] for lines in filtered], f"the filter {wanted}"


def _by_position(log: Log, questions: Sequence[Question], wanted: str) -> tuple[list[list[Line]], str]:
    """Before 0.4.7 a line does not name its filter, but a question's lines come in the filters' order."""
    count = max(len(question.lines) for question in questions)
    names = log.run.filters.get(log.task, []) if log.run else []
    if names and len(names) != count:
        raise HeldoutError(
            f"{log.path} has {words.count(count, 'line')} for a question, but its results file lists "
            f"{words.count(len(names), 'filter')}. Restore the log as it was written."
        )
    numbers = [str(number + 1) for number in range(count)]
    if wanted in names or wanted in numbers:
        at = (names if wanted in names else numbers).index(wanted)
    elif not wanted or (wanted, count, names) == ("none", 1, []):
        at = 0
    elif names:
        raise _no_filter(log, wanted, names)
    else:
        raise HeldoutError(
            f"{log.path} does not name its filters, so '{wanted}' cannot be found. Put the run's results file "
            f"beside it, under the names that both were given, or give the filter's number in `score`: "
            f"METRIC,{' or METRIC,'.join(numbers[:2])}."
        )
    for question in questions:
        if len(question.lines) < count:
            raise _incomplete(question)
    name = f"the filter {names[at]}" if names else f"filter {at + 1} of {count}" * (count > 1)
    return [[question.lines[at]] for question in questions], name


def _no_filter(log: Log, wanted: str, names: Sequence[str]) -> HeldoutError:
    return HeldoutError(f"{log.path} has no filter '{wanted}', only {listed(names)}. Name one in `score`.")


def _incomplete(question: Question) -> HeldoutError:
    return HeldoutError(
        f"{question.lines[0].place}: this question has fewer lines than others, so the log is cut short or "
        "was joined from several. Give each log as it was written."
    )


def reading_notes(read: Sequence[tuple[Log, Scores]]) -> list[str]:
    return [
        f"Read {what} from the logs of {words.listing(list(dict.fromkeys(log.task for log, _ in alike)))}."
        for what, alike in grouped(read, lambda each: each[1].what).items()
    ]
