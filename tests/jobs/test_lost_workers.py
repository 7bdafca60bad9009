"""A scheduler on loopback loses its only worker in the middle of an audit."""

import threading

import pytest
from helpers import linear_table

import heldout
from heldout.jobs import workers
from heldout.jobs.partitions import plan

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(monkeypatch):
    """It loses its worker just before the first task is sent."""
    monkeypatch.setattr(workers, "_SECONDS_BETWEEN_LOOKS", 0.02)
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:

        def lose_worker(folder):
            cluster.scale(0)
            cluster.sync(cluster._correct_state)
            return []

        monkeypatch.setattr(plan, "unread_notes", lose_worker)
        yield cluster


@pytest.fixture
def command(cluster, tmp_path):
    (tmp_path / "parts").mkdir()
    linear_table(100).write_parquet(tmp_path / "parts" / "0.parquet")
    return ["audit", "parts", "--target", "y", "--scheduler", cluster.scheduler_address]


def test_with_no_worker_left_it_says_so_waits_and_gives_up(cli, command, monkeypatch):
    monkeypatch.setattr(workers, "_SECONDS_FOR_A_RETURN", 0.2)
    result = cli(*command)
    assert (result.code, result.out) == (2, "")
    assert "No Dask worker is left. Waiting 0.2 seconds" in result.err
    assert "lost its last worker" in result.err


def test_a_worker_that_returns_in_time_finishes_the_work(cli, command, cluster, monkeypatch):
    told = threading.Event()

    def bring_one_back(*_, **__):
        told.set()
        cluster.scale(1)

    monkeypatch.setattr(workers, "print", bring_one_back, raising=False)
    assert (cli(*command).code, told.is_set()) == (0, True)


def test_the_default_client_of_a_dask_frame_is_watched_too(cluster, monkeypatch):
    frame = pytest.importorskip("dask.dataframe").from_pandas(linear_table(100).to_pandas(), npartitions=2)
    monkeypatch.setattr(workers, "_SECONDS_FOR_A_RETURN", 0.2)
    monkeypatch.setattr(plan, "whole_time", lambda *_: plan.unread_notes(None) or None)
    with distributed.Client(cluster), pytest.raises(heldout.HeldoutError, match="lost its last worker"):
        heldout.audit(frame, target="y")
