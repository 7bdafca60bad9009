"""Fitted statsmodels results, from a formula or from columns with or without a constant."""

import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout.models.adapter import Adapter, Needs, classifier_error
from heldout.schema.exceptions import HeldoutError

# A quoted name, or a bare one that is not being called.
_VARIABLE = re.compile(r""""([^"]*)"|'([^']*)'|`([^`]*)`|\b([^\W\d]\w*)\b(?!\s*\()""")
_ONE_VARIABLE = re.compile(r"""\w+|Q\((["']).*\1\)|`.*`""")


class Statistical(Adapter):
    """`design` turns the audit's columns into the matrix that the results' coefficients belong to."""

    may_be_linear = True

    def __init__(self, results: Any, design: Callable[[Any], Floats], needs: Needs, original: Any) -> None:
        super().__init__(results, lambda data: results.predict(design(data), transform=False), needs)
        self._design, self._original = design, original
        self.name = type(original.model).__name__
        self.can_refit = self.takes_weights = _is_plain(original)

    def fit(self, data: Any, target: Floats, weights: Floats | None, seed: int) -> Adapter:
        from statsmodels.genmod.generalized_linear_model import GLM
        from statsmodels.regression.linear_model import WLS

        matrix = self._design(data)
        if self.name == "GLM":
            model = GLM(target, matrix, self._original.model.family, var_weights=weights, missing="drop")
        else:
            model = WLS(target, matrix, np.ones(len(target)) if weights is None else weights, missing="drop")
        return Statistical(model.fit(), self._design, self.needs, self._original)


def statistical(results: Any, known: Collection[str]) -> Adapter:
    """`known` are the table's columns, for results that were saved without their data."""
    if not hasattr(results, "params"):
        raise HeldoutError(
            f"The statsmodels {type(results).__name__} is not fitted. Give the result of its fit()."
        )
    model = results.model
    name = type(model).__name__
    if name.endswith(("Logit", "Probit", "OrderedModel")):
        raise classifier_error(name)
    if any(getattr(model, extra, None) is not None for extra in ("offset", "exposure")):
        raise HeldoutError(
            f"The model {name} has an offset or exposure, which is not among its columns. "
            "Give `model` a function that passes it to predict()."
        )
    if formula := getattr(model, "formula", None):
        names = _variables(str(formula), known if model.data.frame is None else model.data.frame)
        # statsmodels 0.15 renamed it.
        spec = model.data.model_spec if hasattr(model.data, "model_spec") else model.data.design_info
        return Statistical(results, partial(_from_formula, spec), Needs(names, pandas=True), results)
    columns = list(map(str, model.exog_names))
    constant = next(
        (at for at, column in enumerate(columns) if column.lower() in ("const", "intercept")), None
    )
    names = tuple(column for at, column in enumerate(columns) if at != constant)
    needs = Needs(names) if type(model.data).__name__ == "PandasData" else Needs(count=len(names))
    return Statistical(results, partial(_with_constant, constant), needs, results)


def _variables(formula: str, columns: Collection[str]) -> tuple[str, ...]:
    outcome, _, terms = (side.strip() for side in formula.partition("~"))
    if not _ONE_VARIABLE.fullmatch(outcome):
        raise HeldoutError(
            f"The formula predicts '{outcome}', which is not on the scale of a column. "
            "Give `model` a function that turns its predictions back, or fit it on a column that holds this."
        )
    mentioned = dict.fromkeys("".join(groups) for groups in _VARIABLE.findall(terms))
    return tuple(name for name in mentioned if name in columns)


def _from_formula(spec: Any, frame: Any) -> Floats:
    """NaN for the rows that the formula's engine drops as incomplete."""
    frame = frame.reset_index(drop=True)
    if hasattr(spec, "get_model_matrix"):  # formulaic's; otherwise patsy's
        matrix = spec.get_model_matrix(frame)
    else:
        from patsy import dmatrix  # type: ignore[import-untyped, unused-ignore]

        matrix = dmatrix(spec, frame, return_type="dataframe")
    return np.asarray(matrix.reindex(frame.index), np.float64)


def _with_constant(position: int | None, data: Any) -> Floats:
    matrix = np.asarray(data, np.float64)
    return matrix if position is None else np.insert(matrix, position, 1, axis=1)


def _is_plain(results: Any) -> bool:
    """Whether new rows are all that it takes to fit it again: no penalty, and no weights of its own."""
    weights = [getattr(results.model, kind, None) for kind in ("freq_weights", "var_weights")]
    is_weighted = any(each is not None and np.ptp(each) for each in weights)
    is_penalised = "Regularized" in type(results).__name__
    return type(results.model).__name__ in ("OLS", "GLM") and not is_weighted and not is_penalised
