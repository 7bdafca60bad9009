"""A corpus's shards on a real scheduler, on loopback."""

import pytest

import heldout
from heldout.contamination.overlap import corpus_scan
from heldout.contamination.reading import corpus_blocks


@pytest.fixture(scope="module")
def scheduler():
    """Its workers are threads, so that they see the small blocks and share the compiled kernels."""
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with pytest.importorskip("distributed").LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, **options
    ) as cluster:
        yield cluster.scheduler_address


def test_shards_give_what_one_machine_does(scheduler, planted, write_lines, tmp_path, monkeypatch):
    monkeypatch.setattr(corpus_blocks, "BLOCK_BYTES", 5000)
    monkeypatch.setattr(corpus_scan, "_SHARD_BYTES", 20_000)  # so the first file is shared out
    write_lines("corpus/0.jsonl", "text", planted.corpus[:80])
    for start in range(80, 200, 5):
        write_lines(f"corpus/{start}.jsonl", "text", planted.corpus[start : start + 5])
    here, there = (
        heldout.overlap(planted.items, tmp_path / "corpus", scheduler=at) for at in (None, scheduler)
    )
    assert [item.level for item in there.items] == planted.levels
    assert (there.items, there.pairs, there.corpus) == (here.items, here.pairs, here.corpus)


def test_a_workers_bad_line_is_named(scheduler, tmp_path):
    (tmp_path / "c.jsonl").write_text('{"text": "a"}\n{broken\n')
    with pytest.raises(heldout.HeldoutError, match=r"c\.jsonl, line 2"):
        heldout.overlap(["a b c"], tmp_path / "c.jsonl", scheduler=scheduler)
