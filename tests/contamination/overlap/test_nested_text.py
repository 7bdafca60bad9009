"""Conversations, JSON arrays, Arrow files and fields inside fields."""

import gzip
import io
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import heldout
from heldout.contamination.reading import corpus_blocks, json_array
from heldout.contamination.reading.benchmark import read_benchmark
from heldout.contamination.reading.nested_text import text_of

QUESTION, ANSWER = 'Which "river" runs\nthrough both Wien and Győr?', "The Danube does"
ITEM = f"{QUESTION}\n{ANSWER}"
ARGUMENTS = json.dumps({"name": QUESTION, "hint": ANSWER})
CALL = {"id": "call_1", "type": "function", "function": {"name": "ask", "arguments": ARGUMENTS}}
CHATS = {
    "tool call": [{"role": "assistant", "content": None, "tool_calls": [CALL]}],
    "cut call": [
        {"role": "assistant", "function_call": {"name": "f", "arguments": json.dumps({"q": ITEM})[:-2]}}
    ],
    "tool answer": [{"role": "tool", "tool_call_id": "call_1", "content": json.dumps({"hits": [ITEM]})}],
    "reasoning": [{"role": "assistant", "content": "Yes.", "reasoning_content": ITEM}],
    "reasoning between": [
        {"role": "user", "name": "ann", "content": QUESTION, "reasoning_content": None},
        {"role": "assistant", "name": "bot", "reasoning_content": "Let me see.", "content": ANSWER},
    ],
    "blocks": [
        {"role": "user", "content": [{"type": "text", "text": QUESTION}]},
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": ANSWER}],
        },
    ],
    "tool use": [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "input": json.loads(ARGUMENTS)}]}
    ],
    "sharegpt": [
        {"from": "human", "value": QUESTION, "weight": 0},
        {"from": "gpt", "value": ANSWER, "weight": 1},
    ],
    "tagged call": [
        {"from": "gpt", "value": f"<tool_call>{json.dumps({'arguments': {'q': ITEM}})}</tool_call>"}
    ],
}


def frame_of(records):
    return pl.read_json(io.StringIO(json.dumps(records)), infer_schema_length=None)


def as_strings(records):
    return pl.DataFrame([record | {"messages": json.dumps(record["messages"])} for record in records])


WRITERS = {
    "c.jsonl": lambda records, path: path.write_text("\n".join(map(json.dumps, records))),
    "c.json": lambda records, path: path.write_text(json.dumps(records, indent=1)),
    "c.parquet": lambda records, path: frame_of(records).write_parquet(path),
    "c.arrow": lambda records, path: frame_of(records).write_ipc_stream(path),
    "strings.parquet": lambda records, path: as_strings(records).write_parquet(path),
    "strings.csv": lambda records, path: as_strings(records).write_csv(path),
}


def search(items, corpus, **settings):
    return heldout.overlap(items, corpus, rephrased=False, **settings)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("layout", CHATS)
def test_all_the_text_of_a_conversation_is_searched(tmp_path, layout, name):
    WRITERS[name]([{"id": "a1", "messages": CHATS[layout]}], tmp_path / name)
    assert search([ITEM], tmp_path / name).items[0].level == "exact"


def test_labels_and_images_are_not_text():
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    chat = [{"role": "user", "content": [image, {"type": "text", "text": "Hi"}]}, *CHATS["tool call"]]
    assert text_of(chat) == f"Hi\n{ITEM}"


def test_a_conversation_beside_other_text_is_not_chosen_unasked():
    chat, prose = CHATS["sharegpt"], "This is a sentence of more than eight words in all."
    assert search([ITEM], [[{"prompt": QUESTION, "conversations": chat}]]).items[0].flagged
    with pytest.raises(heldout.HeldoutError, match="`corpus_field`"):
        search([ITEM], [[{"rejected": prose, "conversations": chat}]])


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=5), st.integers(1, 40), st.sampled_from([None, 2]))
def test_an_array_read_in_pieces_is_the_array(values, chunk, indent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_array, "_CHUNK", chunk)
        read = json_array.elements(io.StringIO(json.dumps(values, indent=indent)), "c.json")
        assert list(read) == list(enumerate(values, 1))


def test_a_broken_array_is_refused_before_the_rest_is_read():
    stream = io.StringIO('[{"text": "a"}, {"text": oops}, ' + '{"text": "a"}, ' * 500_000)
    with pytest.raises(heldout.HeldoutError, match="record 2: this is not valid JSON"):
        list(json_array.elements(stream, "c.json"))
    assert stream.read(1)


@pytest.mark.parametrize("content", ['["a", "b"', '["a",]', '["a"] ["b"]', '["a", 1]', '[{"text": "a"}, {}]'])
def test_a_bad_array_is_named(tmp_path, content):
    (tmp_path / "c.json").write_text(content)
    with pytest.raises(heldout.HeldoutError, match=r"c\.json, record [12]: "):
        search([ITEM], tmp_path / "c.json")


def test_an_array_may_hold_bare_conversations(tmp_path):
    (tmp_path / "c.json.gz").write_bytes(gzip.compress(json.dumps([[], CHATS["blocks"]]).encode("utf-16")))
    assert search([ITEM], tmp_path / "c.json.gz").items[0].line == 2


def write_arrow(path, columns, form="new_stream"):
    arrow = pytest.importorskip("pyarrow")
    table = arrow.table(columns)
    table = table.append_column("kind", arrow.array(["web"] * len(table)).dictionary_encode())
    with getattr(arrow.ipc, form)(str(path), table.schema) as writer:
        writer.write_table(table, max_chunksize=7)


@pytest.mark.parametrize("form", ["new_stream", "new_file"])
def test_arrow_gives_each_row_its_number(planted, tmp_path, monkeypatch, form):
    monkeypatch.setattr(corpus_blocks, "BLOCK_BYTES", 10_000)
    path = tmp_path / "c.arrow"
    write_arrow(path, {"text": planted.corpus}, form)
    (tmp_path / "c.arrow.gz").write_bytes(gzip.compress(path.read_bytes()))
    for name in ("c.arrow", "c.arrow.gz"):
        report = search(planted.items[:10], tmp_path / name)
        assert ([item.line for item in report.items], report.corpus.documents) == (list(range(1, 30, 3)), 200)
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(heldout.HeldoutError, match=r"c\.arrow cannot be read"):
        search(planted.items, path)


def test_a_saved_dataset_is_a_corpus_or_a_benchmark(tmp_path):
    for split, shards in {"train": ["Something else.", ITEM], "test": [ITEM, "Why ever not?"]}.items():
        folder = tmp_path / "saved" / split
        folder.mkdir(parents=True)
        for number, text in enumerate(shards):
            write_arrow(folder / f"data-0000{number}-of-00002.arrow", {"text": [text]})
        write_arrow(folder / "cache-1f.arrow", {"indices": [0]})
        for name in ("state.json", "dataset_info.json", "../dataset_dict.json"):
            (folder / name).write_text('{\n  "splits": null\n}')
    report = search(tmp_path / "saved/test", tmp_path / "saved/train", field="text")
    assert ([item.flagged for item in report.items], report.corpus.files) == ([True, False], 2)
    assert search([ITEM], tmp_path / "saved").corpus.files == 4
    with pytest.raises(heldout.HeldoutError, match="holds the splits 'test', 'train'"):
        search(tmp_path / "saved", {"text": [ITEM]})


@pytest.mark.parametrize("name", list(WRITERS)[:4])
@pytest.mark.parametrize(
    "choices",
    [
        {"label": ["A", "B"], "text": ["Rhine", "Danube"]},
        [{"label": "A", "text": "Rhine"}, {"label": "B", "text": "Danube"}],
    ],
    ids=["struct of lists", "list of structs"],
)
def test_a_field_inside_a_field(tmp_path, name, choices):
    path, fields = tmp_path / name, ["question", "choices.text"]
    WRITERS[name]([{"question": QUESTION, "choices": choices}] * 2, path)
    assert read_benchmark(path, fields).texts == [f"{QUESTION}\nRhine\nDanube"] * 2
    assert search([f"{QUESTION} Rhine Danube"], path, corpus_field=fields).items[0].level == "exact"
    with pytest.raises(heldout.HeldoutError, match=r"'choices\.txt'"):
        read_benchmark(path, ["choices.txt"])
    with pytest.raises(heldout.HeldoutError, match=r" 1: the field 'choices\.txt' is missing"):
        search([ITEM], path, corpus_field="choices.txt")
