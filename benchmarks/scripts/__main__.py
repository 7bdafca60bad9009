"""What `heldout trace --replay` says of scripts that leak, and of their sound twins.

python -m benchmarks.scripts [FOLDER ...] [--only TEXT] [--audit] [--peers [ENVIRONMENT]] [--keep FOLDER]
"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.scripts import figures
from benchmarks.scripts.pairs import pairs_in, write_tables
from benchmarks.scripts.peers import PEERS, alarmed_peers, peer_python
from benchmarks.scripts.trials import trace


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    folders = sorted({path.parent for path in Path(__file__).parent.glob("*/*_leaky.*")}, reverse=True)
    parser.add_argument("folders", nargs="*", type=Path, default=folders, help="default: all that are here")
    parser.add_argument(
        "--only", nargs="+", default=[""], metavar="TEXT", help="the pairs with this in their folder/name"
    )
    parser.add_argument("--audit", action="store_true", help="run the audit too, and count its alarms")
    parser.add_argument(
        "--peers",
        nargs="?",
        type=Path,
        const=Path.home() / ".cache" / "heldout-script-peers",
        metavar="ENVIRONMENT",
        help="count for splitguard and LeakLens too, which are installed there",
    )
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep tables, plain runs and reports here"
    )
    parser.add_argument("--jobs", type=int, default=2, help="scripts at a time")
    return parser.parse_args()


def measure(pairs, options, scratch, pool):
    scripts = [script for pair in pairs for script in pair]
    write_tables(scripts, scratch)
    peers = {}
    if options.peers:
        ask = partial(alarmed_peers, scratch=scratch, python=peer_python(options.peers, scratch))
        alarmed = dict(zip(scripts, pool.map(ask, scripts), strict=True))
        peers = {peer: {script for script in scripts if peer in alarmed[script]} for peer in PEERS}
    trials = []
    for trial in pool.map(partial(trace, scratch=scratch, audit=options.audit), scripts):
        trials.append(trial)
        print(f"{len(trials)} of {len(scripts)}: {trial.script.name}", file=sys.stderr)
    twins = list(zip(trials[::2], trials[1::2], strict=True))
    print(figures.table(twins, peers, options.audit), end="\n\n")
    for miss in figures.misses(twins):
        print(f"- {miss}")
    for peer, named in peers.items():
        print(f"- {peer} raised an alarm on: {', '.join(sorted(script.name for script in named)) or 'none'}")


if __name__ == "__main__":
    options = parse()
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(options.jobs) as pool:
        scratch = (options.keep or Path(temporary)).absolute()
        scratch.mkdir(parents=True, exist_ok=True)
        for folder in options.folders:
            pairs = [
                pair
                for pair in pairs_in(folder)
                if any(text in f"{folder.name}/{pair[0].name}" for text in options.only)
            ]
            if pairs:
                print(f"\n## {folder.name}\n", flush=True)
                measure(pairs, options, scratch, pool)
