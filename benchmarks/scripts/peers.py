"""splitguard and LeakLens, at their defaults, in an environment of their own.

splitguard is imported before the script's first line, as its `splitguard.auto` asks. LeakLens's check of source code
is given the script. Its other checks need a person to pick the tables and the target, and are left out.
"""

import subprocess
import sys
from importlib.metadata import version

from benchmarks.scripts.trials import fresh_folder, last_words, run

RELEASES = ("splitguard==0.1.0", "leaklens==1.3.0")
LIBRARIES = ("scikit-learn", "pandas", "polars", "pyarrow", "imbalanced-learn", "lightgbm", "catboost")
# Each ends by printing how many alarms it has.
PEERS = {
    "splitguard": """
import splitguard.auto
import runpy
runpy.run_path("train.py", run_name="__main__")
print(len(splitguard.report()))
""",
    "LeakLens": """
from leaklens import Config
from leaklens.analyzers.preprocessing import PreprocessingLeakageAnalyzer
print(len(PreprocessingLeakageAnalyzer(Config()).analyze_script("train.py")))
""",
}
# What the manuals of both give as a leak.
THEIR_EXAMPLE = """
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
X, y = load_wine(return_X_y=True)
StandardScaler().fit(X)
train_test_split(X, y)
"""


def peer_python(environment, scratch):
    python = environment.absolute() / "bin" / "python"
    if not python.exists():
        libraries = [f"{name}=={version(name)}" for name in LIBRARIES]
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", *RELEASES, *libraries, "xgboost"], check=True
        )
    with fresh_folder(scratch) as folder:
        (folder / "train.py").write_text(THEIR_EXAMPLE, encoding="utf-8")
        if not all(_ask(peer, python, folder) for peer in PEERS):
            raise SystemExit("A peer is silent on its own example, so it is not being used as it should be.")
    return python


def alarmed_peers(script, scratch, python):
    with fresh_folder(scratch) as folder:
        script.copy_to(folder)
        return {peer for peer in PEERS if _ask(peer, python, folder, *script.arguments)}


def _ask(peer, python, folder, *arguments):
    process = run(folder, python, "-c", PEERS[peer], *arguments)
    if process.returncode:
        raise SystemExit(f"{peer} failed, with {last_words(process)}")
    return int(process.stdout.split()[-1])
