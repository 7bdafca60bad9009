import sys

import joblib
import pytest
from models.samples import NUMBERS, ROWS, model_of, sample
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from heldout.schema.exceptions import HeldoutError

X, Y = sample()
FITTED = make_pipeline(SimpleImputer(), StandardScaler(), Ridge()).fit(X[NUMBERS], Y)
EXPECTED = pytest.approx(FITTED.predict(X[NUMBERS]))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("pricing", None)


@pytest.mark.parametrize("file", ["model.pkl", "model.joblib.gz", "model.skops", "model.txt"])
def test_a_pickle_needs_trust_under_any_name(file):
    joblib.dump(FITTED, file)
    with pytest.raises(HeldoutError, match="`trust_model`"):
        model_of(file, X, may_import=True)
    assert model_of(file, X, trust=True).predict(ROWS) == EXPECTED


def test_skops_needs_trust_only_for_unknown_types():
    skops = pytest.importorskip("skops.io")
    skops.dump(FITTED, "plain.skops")
    assert model_of("plain.skops", X).predict(ROWS) == EXPECTED
    skops.dump(make_pipeline(FunctionTransformer(sample), Ridge()), "own.skops")
    with pytest.raises(HeldoutError, match=r"samples\.sample.*`trust_model`"):
        model_of("own.skops", X)
    assert model_of("own.skops", X, trust=True).can_refit


@pytest.mark.parametrize("estimator", [RandomForestRegressor(2), HistGradientBoostingRegressor(max_iter=2)])
def test_trees_load_from_skops(estimator):
    pytest.importorskip("skops.io").dump(estimator.fit(X[NUMBERS], Y), "trees.skops")
    assert model_of("trees.skops", X, trust=True).predict(ROWS) == pytest.approx(
        estimator.predict(X[NUMBERS])
    )


def test_code_is_imported_only_with_leave(tmp_path):
    (tmp_path / "pricing.py").write_text("def double(data):\n    return 2 * data['a']\n")
    with pytest.raises(HeldoutError, match="`trust_model`"):
        model_of("pricing:double", X)
    assert "pricing" not in sys.modules
    model = model_of("pricing:double", X, may_import=True)
    assert (model.name, model.predict(ROWS).tolist()) == ("double", (2 * X["a"]).tolist())
    assert str(tmp_path) not in sys.path
    with pytest.raises(HeldoutError, match="Did you mean 'double'"):
        model_of("pricing.py:duble", X, trust=True)
    with pytest.raises(HeldoutError, match="No module named 'absent'"):
        model_of("absent:model", X, trust=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no `model` file"),
        (b"", "no known format"),
        (b"a,b\n1,2", "no known format"),
        (b"\x80\x04", "whole"),
    ],
)
def test_a_bad_file_is_explained(content, message, tmp_path):
    if content is not None:
        (tmp_path / "model.bin").write_bytes(content)
    with pytest.raises(HeldoutError, match=message):
        model_of("model.bin", X, trust=True)
