"""The speed and memory of `heldout overlap`, beside a plain Python set of 13-word runs on the same cores.

    python -m benchmarks.overlap [MEGABYTES ...]

The text is made up: words of English lengths with Zipf's frequencies, in JSON Lines documents of about 3 kB.
Times are of whole processes, start-up included.
"""

import json
import os
import re
import sys
import tempfile
from multiprocessing import Pool
from pathlib import Path

from benchmarks.processes import run

ITEMS, PLANTED, RUN, FILES = 1300, 100, 13, 8
WORD = re.compile(r"\w+")


def write(folder, megabytes):
    import numpy as np

    random = np.random.default_rng(0)
    lengths = (1.5 + 0.55 * np.log(np.arange(2, 50_002)) + random.normal(size=50_000)).clip(1).astype(int)
    vocabulary = np.array(["".join(map(chr, random.integers(97, 123, n))) for n in lengths], object)
    gaps = np.array([" "] * 50 + [", "] * 3 + [". "] * 3 + [".\n", "’s "], object)

    def texts(count, size):
        ranks = (len(vocabulary) ** random.random((count, size))).astype(int) - 1
        return ["".join(row).capitalize() for row in vocabulary[ranks] + random.choice(gaps, ranks.shape)]

    def lines(documents):
        return "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in documents).encode()

    items = texts(ITEMS, 45)
    (folder / "items.jsonl").write_bytes(lines(items))
    (folder / "corpus").mkdir()
    for part in range(FILES):
        with (folder / "corpus" / f"{part}.jsonl").open("wb") as file:
            file.write(lines(f"{texts(1, 500)[0]} {item}" for item in items[part:PLANTED:FILES]))
            while file.tell() < megabytes * 1e6 / FILES:
                file.write(lines(texts(100, 550)))


def runs_of(line):
    words = WORD.findall(json.loads(line)["text"].lower())
    return zip(*(words[start:] for start in range(RUN)), strict=False)


def plain_search(folder, path):
    with (folder / "items.jsonl").open("rb") as lines:
        wanted = {found for line in lines for found in runs_of(line)}
    with path.open("rb") as lines:
        return {found for line in lines for found in wanted.intersection(runs_of(line))}


def plain(folder):
    with Pool(os.cpu_count()) as pool:
        found = pool.starmap(plain_search, [(folder, path) for path in (folder / "corpus").iterdir()])
    assert len(set().union(*found)) >= PLANTED


def main(sizes):
    print(
        f"| Corpus | Search, on {os.cpu_count()} cores | Seconds | Peak MB | Times faster |\n|---|---|--:|--:|--:|"
    )
    for megabytes in sizes:
        with tempfile.TemporaryDirectory() as name:
            folder, report = Path(name), Path(name, "report.json")
            run([sys.executable, "-m", "benchmarks.overlap", "write", name, str(megabytes)])
            ours = [sys.executable, "-m", "heldout", "overlap", folder / "items.jsonl"]
            run([*ours, folder / "items.jsonl"])  # Numba compiles once, and keeps the result.
            ours += [folder / "corpus", "--json", report]
            slow, _ = run([sys.executable, "-m", "benchmarks.overlap", "plain", name])
            print(f"| {megabytes:,} MB | Python set | {slow:.1f} | | |")
            for label, flags in (("`--no-rephrased`", ["--no-rephrased"]), ("All three levels", [])):
                seconds, memory = run([*ours, *flags])
                assert (
                    sum(item["level"] == "exact" for item in json.loads(report.read_bytes())["items"])
                    == PLANTED
                )
                print(f"| | {label} | {seconds:.1f} | {memory:.0f} | {slow / seconds:.1f} |", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", folder, megabytes]:
            write(Path(folder), int(megabytes))
        case ["plain", folder]:
            plain(Path(folder))
        case sizes:
            main([int(size) for size in sizes] or [100, 1000])
