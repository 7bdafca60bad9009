"""Exit code 0 needs a report that passes, and 1 a report that does not."""

import errno
import os
import pickle
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from helpers import audit, linear_table
from sklearn.linear_model import Ridge

import heldout
from heldout.jobs import loading
from heldout.jobs.partitions import plan
from heldout.tasks.regression import stages as job

AUDIT = ["audit", "t.csv", "--target", "y"]
SAVED = Path(__file__).parents[1] / "saved" / "format-1-audit.json"
GATES = [(["--fail-on", "never"], 0), (["--limit", "rmse=0"], 1)]
PANIC = pl.exceptions.PanicException("it panicked")
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="There is no /dev/full.")


def raising(error):
    def run(*_, **__):
        raise error

    return run


@pytest.fixture(autouse=True)
def table(tmp_path):
    linear_table(60).write_csv(tmp_path / "t.csv")


@pytest.mark.parametrize("method", ["fit", "predict"])
@pytest.mark.parametrize("error", [SystemExit(0), SystemExit(), BaseException("no"), PANIC], ids=repr)
def test_a_model_that_ends_abruptly_is_a_broken_check(method, error):
    report = heldout.audit(
        linear_table(60), target="y", model=type("M", (Ridge,), {method: raising(error)})()
    )
    assert not report.passed
    assert type(error).__name__ in report.broken["model"]


def test_an_exit_anywhere_else_in_a_model_is_an_error_for_the_caller():
    class Sly:
        __getattr__ = raising(SystemExit(0))

    with pytest.raises(heldout.HeldoutError, match=r"sys\.exit\(0\)"):
        audit(linear_table(60), model=Sly())
    table = linear_table(60).to_numpy()
    model = type("M", (Ridge,), {"predict": raising(SystemExit(0))})().fit(table[:, :3], table[:, 3])
    with pytest.raises(heldout.HeldoutError, match=r"sys\.exit\(0\)"):
        heldout.permutation_importance(model, table[:, :3], table[:, 3])


def test_an_exit_while_unpickling_is_code_2(cli):
    class Leaves:
        def __reduce__(self):
            return sys.exit, (0,)

    Path("m.pkl").write_bytes(pickle.dumps(Leaves()))
    result = cli(*AUDIT, "--model", "m.pkl", "--trust-model")
    assert (result.code, "could not be loaded" in result.err, "sys.exit(0)" in result.err) == (2, True, True)


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (PANIC, 2),
        (SystemExit(0), 2),
        (EOFError(), 2),
        (OSError(errno.EPIPE, "x"), 2),
        (KeyboardInterrupt(), 130),
    ],
    ids=repr,
)
@pytest.mark.parametrize("debug", ["", "1"])
def test_no_error_passes_for_a_verdict(cli, monkeypatch, error, code, debug):
    monkeypatch.setenv("HELDOUT_DEBUG", debug)
    monkeypatch.setattr(loading, "read_table", raising(error))
    result = cli(*AUDIT)
    assert (result.code, result.out) == (code, "")
    assert code == 130 or ("heldout: " in result.err and ("Traceback" in result.err) == bool(debug))


@pytest.mark.parametrize(
    ("error", "code"), [(PANIC, 1), (OSError(errno.ENOSPC, "No space left"), 2)], ids=repr
)
def test_in_one_check_a_panic_breaks_only_that_and_a_full_disk_stops_all(cli, monkeypatch, error, code):
    stages = [each._replace(measure=raising(error)) if each.field == "leaks" else each for each in job.STAGES]
    monkeypatch.setattr(job, "STAGES", stages)
    result = cli(*AUDIT, "--json", "r.json")
    assert result.code == code
    assert "No space left" in result.err if code == 2 else list(heldout.load("r.json").broken) == ["leaks"]


@needs_full_device
def test_a_full_disk_under_an_output_is_code_2(cli):
    linear_table(60).write_parquet("t.parquet")
    Path("out").mkdir()
    for name in ("test.csv", "test.parquet"):
        Path("out", name).symlink_to("/dev/full")
    splits = (["split", name, "--out", "out"] for name in ("t.csv", "t.parquet"))
    for arguments in (["show", SAVED, "--json", "/dev/full"], *splits):
        result = cli(*arguments)
        assert (result.code, "Could not write" in result.err, "fault" in result.err) == (2, True, False)
    assert len(list(Path("out").iterdir())) == 2


def test_a_full_temporary_folder_is_code_2(cli, monkeypatch):
    linear_table(60).write_parquet("t.parquet")
    monkeypatch.setattr(plan, "IN_MEMORY_CELLS", 0)
    monkeypatch.setattr(Path, "write_bytes", raising(OSError(errno.ENOSPC, "No space left on device")))
    result = cli("audit", "t.parquet", "--target", "y", "--same", "c")
    assert (result.code, "TMPDIR" in result.err) == (2, True)


def run(*arguments, **options):
    command = [sys.executable, "-m", "heldout", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **options)


@needs_full_device
def test_a_full_disk_under_standard_output_is_code_2():
    with Path("/dev/full").open("w") as full:
        result = run("show", SAVED, stdout=full)
    assert result.returncode == 2
    assert result.stderr == "heldout: Could not write to standard output: No space left on device.\n"


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize(("gate", "code"), GATES)
def test_a_closed_pipe_leaves_the_verdict_as_it_is(closed_pipe, gate, code):
    result = run("show", SAVED, *gate, stdout=closed_pipe)
    assert (result.returncode, result.stderr) == (code, "")


def test_a_closed_pipe_does_not_break_a_model_that_prints(closed_pipe, tmp_path):
    (tmp_path / "loud.py").write_text(
        "def f(x):\n    print('x', flush=True)\n    return 3 * x['a'] - 2 * x['b']"
    )
    result = run(*AUDIT, "--model", "loud:f", stdout=closed_pipe, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
