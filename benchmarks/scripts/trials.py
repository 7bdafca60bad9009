"""One script, run plain and traced, each in a folder of its own."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.scripts.pairs import Script

SCORE = re.compile(r"^Test [^:\n]*: *(-?\d+(?:\.(\d+))?)", re.MULTILINE)
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Trial:
    script: Script
    printed: float  # by the plain run
    alarms: list[dict] = field(default_factory=list)  # the findings of the report's JSON, without the audit's
    audit_alarms: list[dict] = field(default_factory=list)
    honest: float | None = None
    is_bound: bool = False
    faults: list[str] = field(default_factory=list)

    def names_the_leak(self, without=None):
        return any(
            (alarm["cell"], alarm["line"]) in self.script.marked_lines
            or self.script.marked_columns.intersection(alarm["columns"])
            for alarm in self.alarms
            if alarm["rule"] != without
        )


@contextmanager
def fresh_folder(scratch):
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        Path(folder, "data").symlink_to(scratch / "data")
        yield Path(folder)


def run(folder, *command):
    return subprocess.run(command, cwd=folder, env=os.environ | ONE_THREAD, capture_output=True, text=True)


def last_words(process):
    return f"exit {process.returncode}: {process.stderr.strip().rpartition(chr(10))[2]}"


def printed_score(script, scratch):
    kept = scratch / f"{hashlib.sha256(script.code.encode()).hexdigest()}.txt"
    if not kept.exists():
        with fresh_folder(scratch) as folder:
            script.copy_to(folder)
            plain = run(folder, sys.executable, "train.py", *script.arguments)
        if plain.returncode or len(SCORE.findall(plain.stdout)) != 1:
            raise SystemExit(f"{script.path} must print one line 'Test METRIC: NUMBER'.\n{plain.stderr}")
        kept.write_text(plain.stdout, encoding="utf-8")
    return float(SCORE.search(kept.read_text(encoding="utf-8"))[1])


def trace(script, scratch, audit):
    printed = printed_score(script, scratch)
    with fresh_folder(scratch) as folder:
        flags = ["--replay", "--json", "report.json", *["--no-audit"] * (not audit)]
        command = ["-m", "heldout", "trace", script.copy_to(folder), *flags, "--", *script.arguments]
        traced, path = run(folder, sys.executable, *command), folder / "report.json"
        if not path.exists():
            return Trial(script, printed, faults=[last_words(traced)])
        report = json.loads(path.read_text(encoding="utf-8"))
        # For a look at what went wrong, where the scratch folder is kept.
        path.replace(scratch / f"{script.path.parent.name}.{script.name}.json")
    score, audited = report["score"] or {}, report["audit"]["findings"] if report["audit"] else []
    audit_rules = {finding["rule"] for finding in audited}
    return Trial(
        script,
        printed,
        alarms=[alarm for alarm in _alarms(report["findings"]) if alarm["rule"] not in audit_rules],
        audit_alarms=_alarms(audited),
        honest=score.get("honest"),
        is_bound=score.get("is_bound", False),
        faults=list(_faults(report, traced.stdout)),
    )


def _alarms(findings):
    return [finding for finding in findings if finding["status"] in {"fail", "warn"}]


def _faults(report, output):
    yield from (f"{stage} broke: {why}" for stage, why in report["broken"].items())
    yield from (f"{found['rule']} broke" for found in report["findings"] if found["broken"])
    # The traced run's own line, since a script with no seed prints another score each time.
    shown = SCORE.search(output)
    if not report["score"]:
        yield report["summary"]
    elif not shown:
        yield "the script's output was lost"
    elif abs(report["score"]["reported"] - float(shown[1])) > max(10 ** -len(shown[2] or ""), 1e-6):
        yield f"took {report['score']['reported']:.4g} for the score, where the script printed {shown[1]}"
