"""A replay repeats the script, and leaves nothing behind."""

import random
import socket
import sqlite3
import struct
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.privacy import hiding
from heldout.tracing.chance import Chance
from heldout.tracing.running import Launch, run_script
from heldout.tracing.sandbox import Sandbox, landlock, run_again
from heldout.tracing.steering import Steering
from tests.tracing.from_main import from_main

OLD = "text array.npy table lightgbm xgboost.json catboost joblib pool plot.png"
OWN = "notes kept long doomed moved linked untouched tree/deep/leaf bush/twig"


def state_of(folder):
    return {
        path: (path.is_file() and path.read_bytes(), path.lstat().st_mode, path.lstat().st_mtime_ns)
        for path in [folder, *folder.rglob("*")]
    }


def test_a_replay_changes_no_file(tmp_path, monkeypatch, capfd):
    home, temporary = tmp_path / "home", tmp_path / "tmp"
    files = dict.fromkeys([*OWN.split(), *(f"old/{name}" for name in OLD.split())], "mine")
    script = Path(__file__).with_name("untidy_script.txt").read_text()
    for name, text in (
        files | {"train.py": script, "helper.py": "WORD = 'w'", "parts/first.csv": "a\n1.5\n"}
    ).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    (home / "empty").mkdir()
    (home / "link-to-kept").symlink_to("kept")
    with closing(sqlite3.connect(home / "runs.db")) as database:
        database.executescript("create table runs (n); insert into runs values (1)")
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.chdir(home)
    before = state_of(home)

    assert run_again(Launch.here(Path("train.py")), Steering(), partial(from_main, "HERE")) == home

    assert state_of(home) == before
    assert list(temporary.iterdir()) == []
    assert capfd.readouterr() == ("", "")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("replays")


@pytest.fixture(scope="module")
def sandbox(folder):
    with Sandbox(replace(Launch.here(Path("train.py")), folder=folder)) as sandbox:
        yield sandbox


@pytest.fixture
def replay(folder, sandbox):
    def run(source):
        (folder / "train.py").write_text(source)
        return sandbox.run(Steering(), partial(from_main, "result"))

    return run


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


def test_a_connection_is_refused(replay, server):
    with pytest.raises(CannotMeasureError, match="A replay may not use the network"):
        replay(f"import socket; socket.socket().connect({server.getsockname()})")
    with pytest.raises(BlockingIOError):
        server.accept()
    with socket.create_connection(server.getsockname()):  # It does take one from outside the sandbox.
        server.settimeout(5)
        server.accept()[0].close()


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import io; io.FileIO('out', 'w')", "may not change a file"),
        ("import subprocess; subprocess.run(['touch', 'out'])", "may not start another program"),
        ("import sqlite3; sqlite3.connect(':memory:').execute(\"attach 'out' as o\")", "not authorized"),
        ("input()", "EOFError"),
        ("raise SystemExit(3)", r"sys.exit\(3\)"),
        ("import os; os.kill(os.getpid(), 9)", "crashed"),
    ],
)
def test_a_failure_gives_its_reason(replay, folder, source, reason):
    with pytest.raises(CannotMeasureError, match=reason):
        replay(source)
    assert [path.name for path in folder.iterdir()] == ["train.py"]


@pytest.mark.skipif(landlock.version() < 2, reason="It needs Landlock.")
def test_linux_holds_back_a_native_write(replay, folder):
    assert replay("import ctypes; result = ctypes.CDLL(None).creat(b'out', 0o600)") == -1
    assert [path.name for path in folder.iterdir()] == ["train.py"]


@pytest.mark.skipif(landlock.version() < 4, reason="It needs Landlock for the network.")
def test_linux_holds_back_a_native_connection(replay, server):
    address = struct.pack("=H", socket.AF_INET) + struct.pack("!H4B8x", server.getsockname()[1], 127, 0, 0, 1)
    connect = f"ctypes.CDLL(None).connect(own.fileno(), {address!r}, 16)"
    assert replay(f"import ctypes, socket; own = socket.socket(); result = {connect}") == -1
    with pytest.raises(BlockingIOError):
        server.accept()


def test_an_error_does_not_quote_private_data(replay):
    with hiding(True), pytest.raises(CannotMeasureError, match="KeyError") as caught:
        replay("{}['Alice']")
    assert "Alice" not in str(caught.value)


def test_a_stopped_script_gives_its_result_though_its_cleanup_fails(replay):
    stop = "from heldout.tracing.steering import StopScript\nresult = 1\ntry: raise StopScript\n"
    assert replay(f"{stop}finally: model.save()\nresult = 2") == 1


def test_a_fault_in_collecting_is_not_blamed_on_the_script(replay):
    with pytest.raises(RuntimeError, match="AttributeError"):
        replay("pass")


def test_runs_do_not_see_each_others_files(folder, sandbox):
    (folder / "train.py").write_text(
        "print(1, file=open('log', 'a'), flush=True); result = open('log').read()"
    )
    assert sandbox.run_all([(Steering(), partial(from_main, "result"))] * 3) == ["1\n"] * 3


def test_an_endless_script_is_ended(tmp_path):
    (tmp_path / "train.py").write_text("import time; time.sleep(600)")
    with pytest.raises(CannotMeasureError, match="took more than"):
        run_again(Launch.here(tmp_path / "train.py"), Steering(), repr, seconds=0.1)


def test_a_script_with_no_seed_repeats_itself_only_in_a_replay(tmp_path):
    (tmp_path / "train.py").write_text(
        "import random, numpy as np, polars as pl\n"
        "result = [random.random(), np.random.rand(), np.random.RandomState().rand(), random.Random().random()]\n"
        "result += [np.random.default_rng().random() for _ in range(2)]\n"
        "random.seed(); np.random.seed(); result += [random.random(), np.random.rand()]\n"
        "result += [tuple(pl.int_range(50, eager=True).shuffle())]"
    )
    run_script(tmp_path / "train.py")
    other = sys.modules["__main__"].result
    _, launch = run_script(tmp_path / "train.py")
    first = sys.modules["__main__"].result
    assert len({*first, *other}) == 2 * len(first)
    launch = replace(launch, modules=())  # or it would load every library that other tests have
    assert run_again(launch, Steering(), partial(from_main, "result")) == first


@pytest.mark.parametrize(
    ("by_imports", "by_script", "is_allowed"), [(0, 1, True), (1, 0, True), (1, 1, False)]
)
def test_libraries_are_imported_early_unless_that_shifts_the_draws(by_imports, by_script, is_allowed):
    chance = Chance.now()
    with chance.followed():
        random.randbytes(4 * (by_imports + by_script))
    assert chance.allows_early(lambda: random.randbytes(4 * by_imports)) is is_allowed
