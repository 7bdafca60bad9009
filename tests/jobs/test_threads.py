import gc
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from helpers import skipping
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_info, threadpool_limits

import heldout
from heldout.measure.once import once
from heldout.models.threads import one_thread


def table(rows):
    random = np.random.default_rng(0)
    x = random.normal(size=(8, rows))
    y = x.sum(axis=0) + random.normal(size=rows) * (1 + 3 * (x[0] > 1))
    return pl.DataFrame({**{f"x{at}": column for at, column in enumerate(x)}, "y": y})


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.mark.parametrize("model", ["linear", LinearRegression()])
@skipping("twins", "leaks", "challenge", "floor", "drift")
def test_the_json_is_the_same_for_any_number_of_threads(model):
    def json(threads):
        with threadpool_limits(threads, user_api="blas"):
            return heldout.audit(table(40_000), target="y", model=model).to_json()

    assert json(1) == json(2)


def test_the_users_code_keeps_its_thread_and_its_threads():
    callers, fitted_with = set(), set()

    class Watched(LinearRegression):
        def fit(self, X, y):
            callers.add(threading.current_thread())
            fitted_with.update(blas_threads())
            return super().fit(X, y)

        def predict(self, X):
            callers.add(threading.current_thread())
            return super().predict(X)

    def miss(actual, predicted):
        callers.add(threading.current_thread())
        return np.abs(actual - predicted).mean()

    thresholds = gc.get_threshold()
    with threadpool_limits(2, user_api="blas"):
        given = blas_threads()
        for settings in ({}, {"metric": miss}):
            assert not heldout.audit(table(300), target="y", model=Watched(), **settings).broken
        assert fitted_with == given == blas_threads()
    assert callers == {threading.current_thread()}
    assert gc.get_threshold() == thresholds


def test_the_second_thread_imports_no_library_and_calls_no_model():
    code = """
import sys, threading, heldout
calls, strays = set(), set()
def watch(frame, event, _):
    if threading.current_thread().name.startswith("heldout-stages"):
        calls.add(home := frame.f_globals.get("__name__", ""))
        is_barred = home.startswith(("sklearn", "heldout.models.user")) or home == "warnings"
        if is_barred or (frame.f_code.co_name == "<module>" and not home.startswith("heldout")):
            strays.add(home)
threading.setprofile(watch)
heldout.audit(heldout.datasets.cars(), target="mpg", time="model year")
heldout.audit(heldout.datasets.churn().head(600), target="churn")
print(strays, "heldout.measure.good.metrics" in calls)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set() True"


def test_audits_that_overlap_give_the_threads_back():
    with threadpool_limits(2, user_api="blas"):
        given, first, second = blas_threads(), one_thread(), one_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == given


def test_shared_work_is_done_once_when_two_threads_ask():
    class Subject:
        pass

    subject, done, both_ask = Subject(), [], threading.Barrier(2)

    @once
    def work(study):
        done.append(np.sort(np.random.default_rng(0).random(200_000)))
        return object()

    def ask(_):
        both_ask.wait()
        return work(subject)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(ask, range(2))
    assert first is second
    assert len(done) == 1
