"""Fitted statsmodels results, from a formula or from columns with or without a constant."""

import copy
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout.models.adapter import Adapter, Needs, Training
from heldout.schema.exceptions import HeldoutError

# A quoted name, or a bare one that is not being called.
_VARIABLE = re.compile(r""""([^"]*)"|'([^']*)'|`([^`]*)`|\b([^\W\d]\w*)\b(?!\s*\()""")
_ONE_VARIABLE = re.compile(r"""\w+|Q\((["']).*\1\)|`.*`""")
# A term that is one column as it stands, perhaps within C().
_PLAIN_FACTOR = re.compile(r"""(?:C\()?(?:Q\(["'](.*?)["']\)|`(.*?)`|([\w ]+))(?:,.*)?\)?""")
_DISCRETE = ("Logit", "Probit", "MNLogit")


class Statistical(Adapter):
    """`design` turns the audit's columns into the matrix that the results' coefficients belong to."""

    may_be_linear = True

    def __init__(self, results: Any, design: Callable[[Any], Floats], needs: Needs, original: Any) -> None:
        super().__init__(results, lambda data: results.predict(design(data), transform=False), needs)
        self._design, self._original = design, original
        self.name = type(original.model).__name__
        self.can_refit = _is_plain(original)
        self.takes_weights = self.can_refit and self.name not in _DISCRETE
        if has_classes(results):
            self.form, self.labels = "probabilities", _labels(results.model)

    def fit(self, data: Any, training: Training) -> Adapter:
        from statsmodels.genmod.generalized_linear_model import GLM
        from statsmodels.regression.linear_model import WLS

        matrix, target, weights = self._design(data), training.target, training.weights
        if self.name in _DISCRETE:
            fitted = type(self._original.model)(target, matrix, missing="drop").fit(disp=False)
            return Statistical(fitted, self._design, self.needs, self._original)
        if self.name == "GLM":
            family = copy.copy(self._original.model.family)
            if hasattr(family, "n"):  # A binomial one keeps the trials of each row that it was fitted on.
                family.n = 1
            model = GLM(target, matrix, family, var_weights=weights, missing="drop")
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
    if model.exog_names is None:
        raise HeldoutError(f"The model {name} was saved without its columns' names. Save it with its data.")
    # An ordered model lists its thresholds after its columns.
    columns = list(map(str, model.exog_names))[: model.k_vars if name == "OrderedModel" else None]
    constant = model.data.const_idx
    if constant is not None and columns[constant].lower() not in ("const", "intercept"):
        constant = None  # one of the table's columns, which happened not to vary
    names = tuple(column for at, column in enumerate(columns) if at != constant)
    needs = Needs(names) if type(model.data).__name__ == "PandasData" else Needs(count=len(names))
    return Statistical(results, partial(_with_constant, constant), needs, results)


def has_classes(results: Any) -> bool:
    """A binomial GLM may also be fitted on shares, which are amounts."""
    model = getattr(results, "model", results)
    if type(getattr(model, "family", None)).__name__ == "Binomial":
        return model.endog is not None and bool(np.isin(model.endog, (0, 1)).all())
    return type(model).__name__.endswith(("Logit", "Probit", "OrderedModel"))


def _labels(model: Any) -> list[Any]:
    """A formula makes a column such as y[no] of each class, and a GLM predicts the first of two."""
    if hasattr(model, "labels"):
        return list(model.labels)
    names = list(model._ynames_map.values()) if hasattr(model, "_ynames_map") else model.endog_names
    if not isinstance(names, list):
        return []
    levels = [re.fullmatch(r".*?\[(.*)\]", str(name)) for name in names]
    labels = [level[1] if level else name for level, name in zip(levels, names, strict=True)]
    if hasattr(model, "_ynames_map"):
        return labels
    return labels[::-1] if all(levels) else []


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
    is_penalised = re.search("Regularized|L1", type(results).__name__) or hasattr(results, "constraints")
    return type(results.model).__name__ in ("OLS", "GLM", *_DISCRETE) and not is_weighted and not is_penalised
