"""Trials as Markdown."""

from collections import Counter
from itertools import product

from benchmarks.real_tables.cases import LEAKS

INFLATES = 0.25


def matters(trial):
    return trial.case.truth in LEAKS and trial.inflation >= INFLATES


def _of(*truths):
    return lambda trial: trial.case.truth in truths


def _large(truth):
    return lambda trial: matters(trial) and trial.case.truth == truth


def _slight(trial):
    return trial.case.truth in LEAKS and not matters(trial)


# What each line says, the trials that it is a share of, and those that it counts.
LINES = (
    ("**Leaks of 25% or more: an alarm on the right column**", matters, "is_named"),
    ("… entities", _large("entity"), "is_named"),
    ("… times", _large("time"), "is_named"),
    ("… columns", _large("leak"), "is_named"),
    ("… copies", _large("copies"), "is_named"),
    ("**The same leaks: an honest figure within 20% of the refit**", matters, "is_close"),
    ("… entities", _large("entity"), "is_close"),
    ("… times", _large("time"), "is_close"),
    ("… columns", _large("leak"), "is_close"),
    ("… copies", _large("copies"), "is_close"),
    ("**Plain tables: accused of a leak**", _of("plain"), "accuses"),
    ("**Plain tables: failed for a leak**", _of("plain"), "fails_for_a_leak"),
    ("**Plain tables: an alarm that is not borne out**", _of("plain"), "unfounded"),
    ("Plain tables: any alarm", _of("plain"), "alarms"),
    ("Leaks under 25%: an alarm on the right column", _slight, "is_named"),
    ("Harmless tables: accused of a leak", _of("harmless"), "accuses"),
    ("Harmless tables: failed for a leak", _of("harmless"), "fails_for_a_leak"),
    ("Small tables: an alarm that is not borne out", _of("small"), "unfounded"),
)


def markdown(trials):
    groups = {
        f"{part.replace('-', ' ').capitalize()}, names {'hidden' if hidden else 'shown'}": some
        for part, hidden in product(("tried", "set-aside"), (False, True))
        if (some := [trial for trial in trials if (trial.case.part, trial.hidden) == (part, hidden)])
    }
    lines = [f"| Audits | {' | '.join(groups)} |", f"|---|{'--:|' * len(groups)}"]
    for label, among, counted in LINES:
        cells = [share([bool(getattr(t, counted)) for t in some if among(t)]) for some in groups.values()]
        if any(cells):
            lines.append(f"| {label} | {' | '.join(cells)} |")
    for title, some in groups.items():
        if misses := _misses(some):
            lines += ["", f"{title}:", "", *misses]
    return "\n".join(lines)


def share(counted):
    return f"{sum(counted) / len(counted):.1%} ({sum(counted)} of {len(counted)})" if counted else ""


def _misses(trials):
    """A line for each kind of miss, with its tables and the number of audits."""
    leaks, others = [t for t in trials if matters(t)], [t for t in trials if t.case.truth not in LEAKS]
    found = {
        "Not named": [_leak(t) for t in leaks if not t.is_named],
        "Named, but no honest figure within 20%": [_leak(t) for t in leaks if t.is_named and not t.is_close],
        "Accused": [
            f"`{t.case.table}` ({t.case.truth})" for t in others if t.accuses and t.case.truth != "small"
        ],
        "Not borne out": [
            f"`{t.case.table}` ({t.model}, {alarm.rule})"
            for t in others
            for alarm in t.unfounded
            if not alarm.accuses
        ],
        "Broken": [f"`{t.case.table}` ({a.rule})" for t in trials for a in t.alarms if a.status == "broken"],
    }
    return [
        f"- {kind}: {', '.join(f'{name} ×{count}' for name, count in Counter(names).items())}"
        for kind, names in found.items()
        if names
    ]


def _leak(trial):
    return f"`{trial.case.table}` ({_expected(trial.case)})"


def _expected(case):
    if case.task == "classification" and case.change:
        return f"{case.truth}: {case.change}"
    return f"{case.truth} {', '.join(case.columns) or 'in row order'}"


def line(trial):
    """All that is known of one trial."""
    parts = [f"{trial.case.table}, {trial.model}, {'hidden' if trial.hidden else 'shown'}, seed {trial.seed}"]
    if trial.inflation is None:
        alarms = [f"{alarm}{' NOT BORNE OUT' * (alarm in trial.unfounded)}" for alarm in trial.alarms]
        return " | ".join([*parts, trial.case.truth, "; ".join(alarms) or "no alarm"])
    honest = "none" if trial.honest is None else f"{trial.honest:.4g}"
    parts += [
        f"{_expected(trial.case)}, {trial.inflation:+.0%}"
        + (" MISSED" if matters(trial) and not trial.is_named else ""),
        f"honest {honest}, refit {trial.refit:.4g}"
        + (" OFF" if matters(trial) and not trial.is_close else ""),
        "; ".join(map(str, trial.alarms)) or "no alarm",
    ]
    return " | ".join(parts)
