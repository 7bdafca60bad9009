"""The counts of one folder, and each miss."""

MATTERS = 0.05
CLOSE = 0.15
REPLAY_RULE = "answer-in-inputs"


def matters(leaky, sound):
    return abs(leaky.printed - sound.printed) >= MATTERS * abs(sound.printed)


def is_close(leaky, sound):
    """A miss gives the reported score as the honest one, which must not count where the leak is small."""
    is_given = leaky.honest is not None and bool(leaky.alarms)
    return is_given and abs(leaky.honest - sound.printed) <= CLOSE * abs(sound.printed)


def table(pairs, peers, audit):
    """`pairs` are trials, and `peers` has the scripts on which each peer raised an alarm."""
    leaks, sounds = [pair for pair in pairs if matters(*pair)], [sound for _, sound in pairs]
    rows = [
        ["", "heldout", f"Without `{REPLAY_RULE}`", *peers],
        ["---", *["--:"] * (2 + len(peers))],
        [
            f"Leaks that move the score by {MATTERS:.0%}: named",
            *(_count(leaky.names_the_leak(rule) for leaky, _ in leaks) for rule in (None, REPLAY_RULE)),
            *(_count(leaky.script in alarmed for leaky, _ in leaks) for alarmed in peers.values()),
        ],
        [
            "Sound scripts: an alarm",
            _count(sound.alarms for sound in sounds),
            _count(any(alarm["rule"] != REPLAY_RULE for alarm in sound.alarms) for sound in sounds),
            *(_count(sound.script in alarmed for sound in sounds) for alarmed in peers.values()),
        ],
        [
            f"Those leaks: an honest score within {CLOSE:.0%} of the twin's",
            _count(is_close(*p) for p in leaks),
        ],
    ]
    if audit:
        rows += [
            ["Those leaks: the audit doubts the test", _count(_doubts(leaky) for leaky, _ in leaks)],
            ["Sound scripts: the audit doubts the test", _count(_doubts(sound) for sound in sounds)],
            ["Sound scripts: any alarm of the audit's", _count(sound.audit_alarms for sound in sounds)],
        ]
    lines = ["| " + " | ".join(row + ["–"] * (len(rows[0]) - len(row))) + " |" for row in rows]
    if peers:
        lines += [
            "",
            "For a peer, any alarm on a leaking script counts as naming the leak, at whatever line.",
        ]
    return "\n".join(lines)


def misses(pairs):
    for leaky, sound in pairs:
        scores = f"prints {leaky.printed:.4g}, its twin {sound.printed:.4g}"
        if not matters(leaky, sound):
            yield f"Too small to count: {leaky.script.name} {scores}. Alarms: {_told(leaky.alarms)}"
        elif not leaky.names_the_leak():
            yield f"Not named: {leaky.script.name} {scores}. Alarms: {_told(leaky.alarms)}"
        elif not is_close(leaky, sound):
            honest = "none" if leaky.honest is None else f"{leaky.honest:.4g}" + " at best" * leaky.is_bound
            yield f"Honest score: {leaky.script.name} {scores}, and heldout gives {honest}"
        if alarms := sound.alarms + _doubts(sound):
            yield f"False alarm: {sound.script.name}: {_told(alarms)}"
        for trial in (leaky, sound):
            yield from (f"Fault: {trial.script.name}: {fault}" for fault in trial.faults)


def _count(flags):
    flags = [bool(flag) for flag in flags]
    return f"{sum(flags)} of {len(flags)}"


def _doubts(trial):
    return [alarm for alarm in trial.audit_alarms if alarm["question"] == "honest"]


def _told(alarms):
    return " ".join(f"[{alarm['rule']}] {alarm['summary']}" for alarm in alarms) or "none"
