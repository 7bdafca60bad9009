"""heldout.overlap"""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from heldout.api.boundary import discreet, guarded
from heldout.api.config import combine, named, text_of
from heldout.api.files import PathLike, check_outputs, replacing
from heldout.api.frame_files import Writer, write_frame
from heldout.api.inputs import files_read
from heldout.api.keywords import OverlapKeywords
from heldout.api.kinds import check_rule_names
from heldout.api.records import judged
from heldout.api.report import Report
from heldout.contamination.overlap.job import run_overlap
from heldout.contamination.overlap.record import OverlapSettings
from heldout.contamination.reading.benchmark import Benchmark, read_benchmark
from heldout.contamination.reading.corpus import corpus_files, expanded
from heldout.contamination.reading.harness_logs import log_files
from heldout.contamination.reading.saved_datasets import saved_files
from heldout.schema.exceptions import HeldoutError
from heldout.tables import input_files
from heldout.tables.decoding import as_utf8

_WRITERS: dict[str, Writer] = {
    ".jsonl": pl.DataFrame.write_ndjson,
    ".json": pl.DataFrame.write_json,
    ".parquet": pl.DataFrame.write_parquet,
    ".csv": pl.DataFrame.write_csv,
    ".tsv": partial(pl.DataFrame.write_csv, separator="\t"),
    ".txt": lambda frame, file: file.write(
        "".join(" ".join(text.split()) + "\n" for text in frame["text"]).encode()
    ),
}


@guarded()
def overlap(
    benchmark: Any, corpus: Any, *, config: PathLike | None = None, **settings: Unpack[OverlapKeywords]
) -> Report:
    """Find a benchmark's items in training text: copied, in part, or rephrased.

    `benchmark` is a path, a frame or a list of strings. `corpus` is a file, folder, glob or frame, or a list of
    those. `results` may also be a frame, or a list with each item's result.

    >>> import heldout
    >>> items = ["Which river runs through both Vienna and Budapest?", "Who first walked on the Moon?"]
    >>> report = heldout.overlap(items, {"text": ["Quiz night! WHO FIRST WALKED ON THE MOON? Armstrong."]})
    >>> [item.level for item in report.items]
    [None, 'exact']
    """
    chosen = combine(OverlapSettings, config, settings)
    if "embedding_model" in chosen:
        chosen.setdefault("semantic", chosen.get("rephrased", True))
    parsed = OverlapSettings.parse(named(chosen, "results", "clean", "embedding_model"))
    if parsed.scheduler and not settings.get("scheduler"):
        raise HeldoutError(
            "A scheduler can run code here, so a settings file cannot name it. Pass `scheduler`."
        )
    check_rule_names(parsed)
    sources = list(corpus) if isinstance(corpus, list | tuple) else [corpus]
    inputs = overlap_inputs(benchmark, sources, config, chosen)
    if parsed.clean:
        check_outputs([parsed.clean], inputs)
        if Path(parsed.clean).suffix.lower() not in _WRITERS:
            raise HeldoutError(
                f"Cannot tell what to write to {parsed.clean}. End its name in one of {', '.join(_WRITERS)}."
            )

    with discreet(examples=parsed.examples):
        items = read_benchmark(benchmark, parsed.field, parsed.names)
        files, notes = corpus_files(sources, aside=overlap_inputs(benchmark, [], config, chosen))
        labels = list(map(text_of, sources))
        record = judged("overlap", run_overlap(items, files, chosen.get("results"), parsed, labels, notes))
    if parsed.clean:
        _write_rows(
            items, [item.row for item in record.items if not item.flagged], Path(parsed.clean), benchmark
        )
    return Report(record, inputs)


def overlap_inputs(
    benchmark: Any, corpus: Sequence[Any], config: PathLike | None, settings: Mapping[str, Any]
) -> list[Path]:
    """Every file that a search with these settings reads."""
    model = settings.get("embedding_model")
    weights = Path(model).expanduser().rglob("*") if isinstance(model, str | os.PathLike) else ()
    texts = [path for source in corpus if isinstance(source, str | os.PathLike) for path in expanded(source)]
    own = [*files_read(benchmark, config, settings), *saved_files(benchmark)]
    return [*own, *log_files(settings.get("results")), *weights, *texts]


def _write_rows(items: Benchmark, rows: Sequence[int], path: Path, source: Any) -> None:
    form, cells = path.suffix.lower(), items.cells
    with replacing(path) as scratch:
        if form == ".jsonl" and cells.places.labels == ("line",) and str(source).lower().endswith(form):
            # The very lines, since a table would flatten what is nested in them.
            lines = as_utf8(input_files(source)[0].read_bytes(), cells.source, None)[0].split(b"\n")
            scratch.write_bytes(b"".join(lines[cells.places.number[row] - 1] + b"\n" for row in rows))
            return
        frame = pl.DataFrame({"text": items.texts}) if form == ".txt" else cells.frame
        try:
            write_frame(frame[list(rows)], _WRITERS[form], scratch)
        except pl.exceptions.PolarsError as error:
            raise HeldoutError(f"Could not write {path} ({error}). Name a .parquet or .jsonl file.") from None
