"""Fitted statsmodels results, from a formula or from columns with or without a constant."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout.models.adapter import Adapter, Needs, Training, classifier_error
from heldout.schema.exceptions import HeldoutError

# A quoted name, or a bare one that is not being called.
_VARIABLE = re.compile(r""""([^"]*)"|'([^']*)'|`([^`]*)`|\b([^\W\d]\w*)\b(?!\s*\()""")
_ONE_VARIABLE = re.compile(r"""\w+|Q\((["']).*\1\)|`.*`""")
# A term that is one column as it stands, perhaps within C().
_PLAIN_FACTOR = re.compile(r"""(?:C\()?(?:Q\(["'](.*?)["']\)|`(.*?)`|([\w ]+))(?:,.*)?\)?""")


class Statistical(Adapter):
    """`design` turns the audit's columns into the matrix that the results' coefficients belong to."""

    may_be_linear = True

    def __init__(self, results: Any, design: Callable[[Any], Floats], needs: Needs, original: Any) -> None:
        super().__init__(results, lambda data: results.predict(design(data), transform=False), needs)
        self._design, self._original = design, original
        self.name = type(original.model).__name__
        self.can_refit = self.takes_weights = _is_plain(original)

    def fit(self, data: Any, training: Training) -> Adapter:
        from statsmodels.genmod.generalized_linear_model import GLM
        from statsmodels.regression.linear_model import WLS

        matrix, target, weights = self._design(data), training.target, training.weights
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
    if type(model).__module__.startswith("statsmodels.tsa."):
        raise HeldoutError(
            f"The model {name} forecasts steps ahead, and cannot predict a row from its columns. "
            "Give its forecasts as `prediction`."
        )
    if any(getattr(model, extra, None) is not None for extra in ("offset", "exposure")):
        raise HeldoutError(
            f"The model {name} has an offset or exposure, which is not among its columns. "
            "Give `model` a function that passes it to predict()."
        )
    if formula := getattr(model, "formula", None):
        names = _variables(str(formula), known if model.data.frame is None else model.data.frame)
        return Statistical(results, partial(_from_formula, _spec(model)), Needs(names, pandas=True), results)
    columns = list(map(str, model.exog_names))
    constant = model.data.const_idx
    if constant is not None and columns[constant].lower() not in ("const", "intercept"):
        constant = None  # one of the table's columns, which happened not to vary
    names = tuple(column for at, column in enumerate(columns) if at != constant)
    needs = Needs(names) if type(model.data).__name__ == "PandasData" else Needs(count=len(names))
    return Statistical(results, partial(_with_constant, constant), needs, results)


def formula_levels(results: Any) -> dict[str, Sequence[Any]]:
    """For each column that a formula reads as a category, its levels."""
    spec = _spec(results.model)
    if hasattr(spec, "factor_infos"):  # patsy's
        factors = {factor.name(): info.categories for factor, info in spec.factor_infos.items()}
    else:
        states = getattr(spec, "encoder_state", {})
        factors = {term: state.get("categories") for term, (_, state) in states.items()}
    return {
        next(filter(None, found.groups())): list(levels)
        for term, levels in factors.items()
        if levels is not None and (found := _PLAIN_FACTOR.fullmatch(term))
    }


def _spec(model: Any) -> Any:
    """statsmodels 0.15 renamed it."""
    return getattr(model.data, "model_spec" if hasattr(model.data, "model_spec") else "design_info", None)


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
    """Whether new rows are all that it takes to fit it again: no penalty, constraint or weights of its own."""
    weights = [getattr(results.model, kind, None) for kind in ("freq_weights", "var_weights")]
    is_weighted = any(each is not None and np.ptp(each) for each in weights)
    is_penalised = "Regularized" in type(results).__name__ or hasattr(results, "constraints")
    return type(results.model).__name__ in ("OLS", "GLM") and not is_weighted and not is_penalised
