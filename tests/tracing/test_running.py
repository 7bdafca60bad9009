"""A script or a notebook runs as Python or Jupyter would run it."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from heldout import HeldoutError
from heldout.tracing import notebooks
from heldout.tracing.log import Fit, Line
from heldout.tracing.running import run_script


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "code").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("MPLBACKEND", "agg")
    return tmp_path


def script(source, encoding="utf-8"):
    Path("code/train.py").write_bytes(source.encode(encoding))
    return Path("code/train.py")


def notebook(*sources):
    cells = [{"cell_type": "code", "source": source.splitlines(keepends=True)} for source in sources]
    Path("code/train.ipynb").write_text(
        json.dumps({"cells": [{"cell_type": "markdown", "source": "#"}, *cells]})
    )
    return Path("code/train.ipynb")


def test_a_script_sees_what_python_shows_it(capfd):
    Path("code/sibling_of_script.py").write_text("WORD = 'near'")
    path = script(
        "# coding: latin-1\n'''Doc.'''\nimport os, sys, sibling_of_script as s\n"
        "print(__name__, __file__, __doc__, __spec__, sys.argv, sys.path[0], os.getcwd(), s.WORD, ord('é'))\n"
        "print(type(__loader__), __builtins__, __package__, file=sys.stderr)\nsys.exit(0)",
        "latin-1",
    )
    plain = subprocess.run([sys.executable, path, "--k", "a b"], capture_output=True, text=True, check=True)
    _, launch = run_script(path, ["--k", "a b"])
    assert capfd.readouterr() == (plain.stdout, plain.stderr)
    assert pickle.loads(pickle.dumps(launch)).arguments == ("--k", "a b")


@pytest.mark.parametrize("spoil", ["sys.stdout.close()", "sys.stdout = io.TextIOWrapper(sys.stdout.buffer)"])
def test_the_folder_and_the_streams_come_back(home, capfd, spoil):
    run_script(
        script(f"import io, os, sys\nos.chdir('code')\nprint('its', flush=True)\n{spoil}\nos.close(2)")
    )
    print("ours", flush=True)
    os.write(2, b"also ours")
    assert (Path.cwd(), *capfd.readouterr()) == (home, "its\nours\n", "also ours")


def test_its_classes_still_pickle_afterwards():
    run_script(script("K = 3\nclass Scaler:\n    def times(self, x): return K * x\nscaler = Scaler()"))
    assert pickle.loads(pickle.dumps(sys.modules["__main__"].scaler)).times(2) == 6


def test_its_threads_and_exit_handlers_finish_first(home):
    run_script(
        script(
            "import atexit, os, threading, time\nos.chdir('code')\nsteps = []\n"
            "def work(): time.sleep(0.05); steps.append('thread')\nthreading.Thread(target=work).start()\n"
            "atexit.register(lambda: open('last', 'w').close() or steps.append('exit'))\n"
            "atexit.unregister(atexit.register(lambda: steps.append('never')))"
        )
    )
    assert sys.modules["__main__"].steps == ["thread", "exit"]
    assert (home / "code/last").exists()


@pytest.mark.parametrize(
    "source",
    [
        "def f():\n    1 / 0\ntry: f()\nexcept Exception as e: raise KeyError(1) from e",
        "x = (",
        "raise SystemExit('no data')",
        "raise SystemExit(3)",
        "import os; os._exit(4)",
    ],
)
def test_a_failure_prints_what_python_prints(capfd, source):
    plain = subprocess.run(
        [sys.executable, "-S", script(source)], capture_output=True, text=True, check=False
    )
    with pytest.raises(HeldoutError, match=r"train.py (failed|ended with exit code [134]).*not checked"):
        run_script(script(source))
    assert capfd.readouterr().err == plain.stderr


def test_an_error_under_a_hook_shows_none_of_our_frames(capfd):
    with pytest.raises(HeldoutError):
        run_script(script("import polars\npolars.read_csv('missing.csv')"))
    told = capfd.readouterr().err
    assert "FileNotFoundError" in told
    assert "heldout/tracing" not in told


def test_an_interruption_stays_one():
    with pytest.raises(KeyboardInterrupt):
        run_script(script("raise KeyboardInterrupt"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.py", None, "Could not read the script a.py"),
        ("a.ipynb", "[1]", "not a notebook"),
        ("a.ipynb", '{"cells": [], "metadata": {"kernelspec": {"language": "R"}}}', "Only Python"),
    ],
)
def test_what_cannot_be_run_is_named(name, content, message):
    if content:
        Path(name).write_text(content)
    with pytest.raises(HeldoutError, match=message):
        run_script(name)


def test_a_notebook_runs_in_its_folder_and_its_lines_count_by_cell(home, capfd):
    path = notebook(
        "%matplotlib inline\nimport os\nfrom sklearn.dummy import DummyRegressor\nos.getcwd()",
        "%%time\n\nDummyRegressor().fit([[1], [2]], [1, 2]);",
        "import asyncio\nawait asyncio.sleep(0, 'awaited')",
    )
    before = path.read_bytes()
    log, _ = run_script(path)
    [fit] = log.of(Fit)
    assert (Path(fit.line.file).resolve(), *fit.line[1:]) == Line(home / path, 3, 3)
    assert capfd.readouterr().out == f"'{home / 'code'}'\n'awaited'\n"
    assert path.read_bytes() == before


def test_magics_run_through_ipython_and_keep_the_line_numbers(capfd):
    pytest.importorskip("IPython")
    with pytest.raises(HeldoutError, match="ZeroDivisionError"):
        run_script(
            notebook("x = 2", "here = %pwd\ndisplay(x, here[-4:])", "\n\n%time y = x - 2\n1 / y", "print(9)")
        )
    out, err = capfd.readouterr()
    assert out.startswith("2\n'code'\nCPU times")
    assert 'train.ipynb#cell-4", line 4' in err


def test_a_magic_without_ipython_says_what_to_install(monkeypatch):
    monkeypatch.setattr(notebooks, "find_spec", lambda name: None)
    with pytest.raises(HeldoutError, match=r"Cell 3 of train.ipynb needs IPython"):
        run_script(notebook("display(1)", "!echo hello"))
