import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from heldout.cli import main

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public tables, which are not part of the repository."""
    folder = os.environ.get("HELDOUT_TEST_DATA")
    if not folder:
        pytest.skip("HELDOUT_TEST_DATA is not set; see CONTRIBUTING.md")
    return Path(folder).resolve()


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command in an empty folder, and gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HELDOUT_DEBUG", raising=False)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["heldout", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stopped.value.code, out=out, err=err)

    return run
