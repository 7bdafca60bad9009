import subprocess
import sys

import polars as pl
import pytest
from helpers import linear_table

import heldout
from heldout.schema.settings import Settings


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    linear_table(200).with_columns(kind=pl.lit("x"), day=pl.int_range(pl.len())).write_csv(path)
    return path


def test_demo_fits_80_columns_and_show_prints_it_again(cli):
    demo = cli("demo", "--json", "report.json")
    assert demo.code == 0
    assert "WARN  Beats the baseline by 55%" in demo.out
    assert max(map(len, demo.out.splitlines())) <= 80
    assert "\x1b" not in demo.out + demo.err
    assert cli("show", "report.json").out == demo.out
    assert cli("show", "report.json", "--fail-on", "warn").code == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "knid"], "Did you mean 'kind'?"),
        (["--target", "kind", "--task", "regression"], "Name a column of numbers"),
        ([], "Say which column to predict"),
        (["--target", "y", "--time", "day", "--test-from", "900"], "leaves no test rows"),
        (["--target", "y", "--time", "day", "--test-from", "0"], "leaves no training rows"),
        (["--target", "y", "--split", "rnadom"], "Did you mean 'random'?"),
        (["--target", "y", "--split", "group"], "needs `same`"),
        (["--target", "y", "--split", "column:kind"], "only train and test"),
        (["--target", "y", "--metric", "error"], "`metric` cannot be 'error'"),
        (["--target", "y", "--require", "biased-error"], "Did you mean 'biased-errors'?"),
        (["--target", "y", "--json", "table.csv"], "never written over"),
    ],
)
def test_bad_input_gets_one_message_and_exit_code_2(cli, table, arguments, message):
    before = table.read_bytes()
    result = cli("audit", table, *arguments)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
    assert len(result.err.splitlines()) == 1
    assert table.read_bytes() == before


@pytest.mark.parametrize("command", [["audit", "absent.csv", "--target", "y"], ["show", "absent.csv"]])
def test_a_missing_file_is_named(cli, command):
    result = cli(*command)
    assert result.code == 2
    assert "absent.csv" in result.err


def test_flags_override_the_file(cli, table, tmp_path):
    (tmp_path / "heldout.toml").write_text('\ufefftarget = "y"\r\ntest-size = 0.5\r\nseed = 1\r\n')
    cli("audit", table, "--test-size", "0.25", "--json", "report.json")
    report = heldout.load(tmp_path / "report.json")
    assert (report.split.test_rows, report.settings.seed) == (50, 1)


def test_an_unknown_setting_gets_the_nearest_name(cli, table, tmp_path):
    (tmp_path / "heldout.toml").write_text('traget = "y"')
    assert "Did you mean 'target'?" in cli("audit", table).err
    with pytest.raises(heldout.HeldoutError, match="Did you mean 'target'"):
        heldout.audit(table, traget="y")


def test_every_setting_is_a_flag(cli):
    text = cli("audit", "--help").out
    assert [name for name in Settings.model_fields if f"--{name.replace('_', '-')} " not in text] == []


def test_help_imports_no_heavy_library():
    code = "import sys, heldout.cli; print({'polars', 'numpy', 'sklearn', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("rules", "numpy polars"),
        ("show report.json", "numpy polars"),
        ("split rows.csv --out sides", "scipy"),
        ("audit rows.csv --target y --prediction p", "pandas scipy.optimize scipy.spatial"),
    ],
)
def test_a_command_imports_no_library_that_it_does_not_use(tmp_path, command, unused):
    (tmp_path / "rows.csv").write_text("y,p\n" + "".join(f"{row},{row + row % 3}\n" for row in range(100)))
    if "show" in command:
        heldout.audit(tmp_path / "rows.csv", target="y", prediction="p").save(tmp_path / "report.json")
    barred = {"sklearn", "numba", "matplotlib", *unused.split()}
    code = (
        f"import atexit, sys; atexit.register(lambda: print({barred} & set(sys.modules)))\n"
        "from heldout.cli import main; main()"
    )
    ran = subprocess.run(
        [sys.executable, "-c", code, *command.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert (ran.stdout.splitlines()[-1], ran.returncode < 2) == ("set()", True)


def test_what_the_users_code_wrote_is_not_lost_at_the_exit(tmp_path):
    (tmp_path / "rows.csv").write_text("y,p\n" + "".join(f"{row},{row + row % 3}\n" for row in range(100)))
    (tmp_path / "mine.py").write_text("log = open('log', 'w')\ndef rule(report): log.write('asked')")
    flags = "--target y --prediction p --rules mine:rule --trust-model"
    subprocess.run([sys.executable, "-m", "heldout", "audit", "rows.csv", *flags.split()], cwd=tmp_path)
    assert (tmp_path / "log").read_text() == "asked"


def test_a_newer_or_damaged_report_is_refused(cli, tmp_path):
    for text, message in [
        ('{"format": 2}', "Upgrade"),
        ('{"format": 1}', "damaged"),
        ("[", "not a JSON report"),
    ]:
        (tmp_path / "report.json").write_text(text)
        result = cli("show", "report.json")
        assert (result.code, message in result.err) == (2, True)
