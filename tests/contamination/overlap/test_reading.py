"""Every form of corpus, benchmark and results gives the same answer, and a bad one gives its file and line."""

import bz2
import gzip
import json
import lzma
import zipfile
from functools import partial

import polars as pl
import pytest

import heldout
from heldout.contamination.reading import corpus_blocks
from heldout.tables.packing import zstd

ITEM = "Which river runs through both Vienna and Budapest?"
PACKERS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


def packed(frame, path):
    path.write_bytes(PACKERS[path.suffix[1:]].compress(frame.write_ndjson().encode()))


WRITERS = {
    "c.jsonl": pl.DataFrame.write_ndjson,
    "c.parquet": partial(pl.DataFrame.write_parquet, row_group_size=50),
    "c.csv": pl.DataFrame.write_csv,
    "semicolons.csv": partial(
        pl.DataFrame.write_csv, separator=";", include_bom=True, line_terminator="\r\n"
    ),
    "c.tsv": partial(pl.DataFrame.write_csv, separator="\t"),
    "c.txt": lambda frame, path: path.write_text("\n".join(frame["text"])),
    **{f"c.jsonl.{suffix}": packed for suffix in PACKERS},
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(corpus_blocks, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr(corpus_blocks, "_PARQUET_BYTES", 10_000)


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_items_and_lines(planted, tmp_path, name):
    WRITERS[name](pl.DataFrame({"id": range(200), "text": planted.corpus}), tmp_path / name)
    report, first = heldout.overlap(planted.items, tmp_path / name), 2 if name.endswith("sv") else 1
    assert [item.level for item in report.items] == planted.levels
    assert [item.line for item in report.items[:30]] == list(range(first, 90, 3))
    # A word that a block of plain text ends in counts twice.
    assert report.corpus.words == pytest.approx(
        len(" ".join(planted.corpus).split()), abs=20 * ("txt" in name)
    )


def test_no_item_falls_between_two_blocks_of_plain_text(texts, tmp_path):
    items = texts(400, 30)
    (tmp_path / "book.txt").write_text("\n".join(item.replace(". ", "\n") for item in items))
    report = heldout.overlap(items, tmp_path / "book.txt", rephrased=False)
    assert [(item.level, item.line) for item in report.items] == [("exact", 3 * n + 1) for n in range(400)]


def test_blank_lines_keep_their_numbers(tmp_path):
    (tmp_path / "c.jsonl").write_text(f'\n{{"text": "a"}}\n \n{{"text": "{ITEM}"}}\n')
    (tmp_path / "c.csv").write_text(f'\nid,text\n1,"two\nlines"\n  \n2,{ITEM}\n')
    assert [heldout.overlap([ITEM], tmp_path / name).items[0].line for name in ("c.jsonl", "c.csv")] == [4, 6]


def test_chat_messages_and_lists_of_choices_are_text(write_lines):
    chat = [{"role": "user", "content": ITEM}, {"role": "assistant", "content": "Rhine\nDanube"}]
    benchmark = [{"question": ITEM, "choices": ["Rhine", "Danube"]}]
    corpus = write_lines("chat.jsonl", "messages", [chat])
    report = heldout.overlap(benchmark, corpus, field=["question", "choices"], corpus_field="messages")
    assert report.items[0].level == "exact"


def test_a_folder_does_not_bring_in_the_benchmark(write_lines, tmp_path):
    write_lines("train.jsonl", "question", ["Something else."])
    report = heldout.overlap(write_lines("test.jsonl", "question", [ITEM]), tmp_path)
    assert (report.items[0].flagged, report.corpus.files) == (False, 1)
    assert "Left this run's own files out" in " ".join(report.notes)


@pytest.mark.parametrize("name", ["c.jsonl", "c.csv", "c.txt"])
@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_a_corpus_is_unpacked_and_decoded_as_a_table_is(tmp_path, name, encoding):
    item = "Какая река протекает через Вену и через Будапешт?"
    text = {"c.jsonl": f'{{"text": "{item}"}}\n', "c.csv": f"id,text\n1,{item}\n", "c.txt": item}[name]
    (tmp_path / name).write_bytes(gzip.compress(text.encode(encoding)))
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr(name, text.encode(encoding))
    for file in (name, "c.zip"):
        report = heldout.overlap([item], tmp_path / file, rephrased=False)
        assert (report.items[0].level, report.corpus.words) == ("exact", 8)
        assert "`corpus_encoding` overrides this" in " ".join(report.notes)


GOOD = '{"text": "très bien"}\n'.encode() * 1000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.jsonl", GOOD + b'{"text": "cut\n' + GOOD, "c.jsonl, line 1001: this is not a JSON record"),
        ("c.jsonl", GOOD + b'{"text": "a"} {"text": "b"}\n', "c.jsonl, line 1001: this is not a JSON record"),
        ("c.jsonl", GOOD + b'{"text": "a", "id": oops}\n', "c.jsonl, line 1001: this is not a JSON record"),
        ("c.jsonl", GOOD + b'{"text": "\xff"}\n', "c.jsonl, line 1001: this is not a JSON record"),
        ("c.jsonl", GOOD + b'{"body": "a"}\n', "c.jsonl, line 1001: the field 'text' is missing"),
        ("c.jsonl", b'{"body": "a"}\n', "c.jsonl, line 1: there is no field 'text', only 'body'"),
        ("c.jsonl", b"", "The corpus is empty: there are no words in c.jsonl"),
        ("c.jsonl.gz", gzip.compress(GOOD)[:-12], "c.jsonl.gz cannot be read"),
        ("c.csv", b"id,text\n1,a\n2,b,c\n", "c.csv, line 3: the header has 2 fields"),
        ("c.csv", b'id,text\n1,a\n2,"b\n', "c.csv, line 3: this is not valid CSV"),
        ("c.csv", b"id,text\n1,\xc3\xa9\n2,caf\xe9\n", "c.csv, line 3: this is not utf-8 text"),
        ("c.txt", b"\xc3\xa9\n" * 9000 + b"caf\xe9 b", "c.txt, line 9001: this is not utf-8 text"),
        ("c.txt.gz", gzip.compress(b"\n" * 4_000_000), "Take out its empty lines"),
        ("c.orc", b"ORC\x11\0\0", "c.orc is an ORC file"),
        ("c.parquet", b"PAR1 cut short", "c.parquet cannot be read"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_bad_corpus_is_named(cli, tmp_path, write_lines, name, content, message):
    (tmp_path / name).write_bytes(content)
    result = cli("overlap", write_lines("b.jsonl", "question", [ITEM]), name)
    assert result.code == 2
    assert message in " ".join(result.err.split())


@pytest.mark.parametrize(
    ("line", "message"),
    [("{broken", "not valid JSON"), ('{"a": 2}', "the field 'q' is missing"), ('{"q": "?"}', "has no words")],
)
def test_a_bad_item_is_named(tmp_path, line, message):
    (tmp_path / "b.jsonl").write_text(f'{{"q": "{ITEM}", "a": 1}}\n\n{line}\n')
    with pytest.raises(heldout.HeldoutError, match=rf"b\.jsonl, line 3: .*{message}"):
        heldout.overlap(tmp_path / "b.jsonl", {"text": ["a"]}, field="q")


def test_results_by_row_and_from_harness_logs_agree(planted, tmp_path):
    rows = [{"model": "org/m", "row": row, "correct": row < 35} for row in reversed(range(60))]
    (tmp_path / "org__m").mkdir()
    samples = [{"doc_id": row["row"], "exact_match": float(row["correct"])} for row in rows]
    (tmp_path / "org__m" / "samples_task.jsonl").write_text("\n".join(map(json.dumps, samples)))
    table, logs = (
        heldout.overlap(planted.items, {"text": planted.corpus}, results=given).scores
        for given in (rows, tmp_path)
    )
    assert table == logs
    assert (table[0].model, table[0].flagged.value, table[0].clean.value) == ("org/m", 1, 5 / 30)


def test_a_name_is_one_model_however_its_accents_are_stored():
    results = {"model": ["caf\u00e9", "cafe\u0301"], "row": [0, 1], "correct": [1, 0]}
    assert len(heldout.overlap([ITEM, "Why not?"], {"text": [ITEM]}, results=results).scores) == 1


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([1, 0, 1], "3 results for 2 items"),
        ({"row": [1, 2], "correct": [1, 0]}, "Number the items from 0 to 1"),
        ({"row": [1, 1], "correct": [1, 0]}, "item 1 twice"),
        ([1, 7], "'correct' must be"),
    ],
)
def test_results_that_do_not_fit_are_refused(results, message):
    with pytest.raises(heldout.HeldoutError, match=message):
        heldout.overlap([ITEM, "Why not?"], {"text": [ITEM]}, results=results)


@pytest.mark.parametrize("text", ["Some words. " * 500, "字" * 500, "Who won the cup?", "~5 of them\nwon"])
def test_a_text_in_place_of_a_path_is_explained(text):
    with pytest.raises(heldout.HeldoutError, match=r'^.{,200}pass \{"text": \[\.\.\.\]\}'):
        heldout.overlap([ITEM], [text, text])


def test_models_named_like_numbers_stay_apart(tmp_path):
    (tmp_path / "results.csv").write_text("model,correct\n3.1,1\n3.10,0\n")
    report = heldout.overlap([ITEM], {"text": [ITEM]}, results=tmp_path / "results.csv")
    assert [scores.model for scores in report.scores] == ["3.1", "3.10"]
