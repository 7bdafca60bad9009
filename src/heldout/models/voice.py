"""How a user's model speaks of classes: what to ask it, which class each answer is for, and where it draws the line."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from heldout._arrays import Ints
from heldout.models.adapter import Adapter, library
from heldout.models.class_labels import Codes, flag_codes, numbering, position, quoted, sorted_codes
from heldout.models.classes import Classes, squashed
from heldout.models.kinds import is_regressor
from heldout.models.nesting import is_a, layers, parts
from heldout.schema.exceptions import HeldoutError
from heldout.schema.terms import Form

METHODS: dict[str, Form] = {
    "predict_proba": "probabilities",
    "decision_function": "scores",
    "predict": "labels",
}
_HAIR = 1e-12  # more than two probabilities that sum to 1 may miss it by


@dataclass(frozen=True)
class Voice:
    classes: Classes
    method: str | None = None  # of the model, to call in place of its adapter's `predict`
    form: Form | None = None  # None until its answers have been heard
    is_heard: bool = False  # its form was told from its answers, so a later one may stray past 0 or 1
    is_regressor: bool = False
    # Its own labels, in the order of its columns, with the position of each one's class. A function has none.
    labels: Mapping[Any, int] = field(default_factory=dict)
    codes: Codes = ()  # how the labels that a function returns are read
    is_guess: bool = False  # its labels are not the classes' names, and it was not taught them here
    cutoff: float = 0.5
    fault: str | None = None  # why it cannot be used as it stands

    @property
    def rises_with(self) -> int | None:
        """Of two classes, the one that a single number speaks for."""
        return list(self.labels.values())[-1] if self.labels else self.classes.positive

    @property
    def sign(self) -> int:
        """Whether a single number rises or falls with the positive class."""
        return 1 if self.rises_with == self.classes.positive else -1

    def speaking_like(self, other: "Voice") -> "Voice":
        """Another fit of the same model keeps what was told from the first one's answers."""
        if not other.is_heard:
            return self
        return other if self.is_regressor else replace(other, labels=self.labels)

    @property
    def notes(self) -> list[str]:
        if all(position(label, self.classes) == at for label, at in self.labels.items()):
            return []
        return [f"The model's classes are taken to be numbered: {numbering(self.labels, self.classes)}."]


def voice_of(adapter: Adapter, classes: Classes, taught: Mapping[Any, int] | None = None) -> Voice:
    """`taught` has the labels that it was fitted on here."""
    model = adapter.model
    if is_regressor(model) and not adapter.form:
        return _of_regressor(adapter, classes)
    method = adapter.method or _most_telling_method(model)
    voice = Voice(classes, method, adapter.form or METHODS.get(method or ""))
    own = _own_labels(adapter, classes)
    if taught is not None:
        order = [position(label, _as_classes(taught)) for label in own]
        pairs = list(taught.items())
        voice = replace(voice, labels=dict(pairs[at] for at in order if at is not None) or taught)
    elif own:
        voice = _matched(voice, own, adapter.name)
    return (
        replace(voice, cutoff=_own_cutoff(model, voice)) if len(voice.labels) == len(classes) == 2 else voice
    )


def labels_to_teach(voice: Voice, model: Any, present: Ints) -> dict[Any, int]:
    """For a refit on the classes at these positions. Its settings, such as `class_weight`, may name its labels."""
    classes, seen = voice.classes, present.tolist()
    if voice.is_regressor:
        return {float(label): at for label, at in voice.labels.items()}
    has_fractions = any(isinstance(value, float) and value % 1 for value in classes.values)
    if has_fractions or any(library(part) in ("xgboost", "statsmodels") for part in parts(model)):
        return dict(enumerate(seen))
    own = {at: label for label, at in (*_named_in_settings(model, classes).items(), *voice.labels.items())}
    labels = np.array([own.get(at, classes.values[at]) for at in seen])  # which gives them one type
    return dict(zip(labels.tolist(), seen, strict=True))


def as_taught(taught: Mapping[Any, int], positions: Ints) -> Any:
    labels, places = np.array(list(taught)), np.array(list(taught.values()))
    order = np.argsort(places)
    return labels[order[np.searchsorted(places[order], positions)]]


def _as_classes(labels: Mapping[Any, int]) -> Classes:
    return Classes(tuple(map(str, labels)), tuple(labels))


def _most_telling_method(model: Any) -> str | None:
    """None for what is not known to be a classifier."""
    if library(model) and not hasattr(model, "predict_proba"):
        return None
    if getattr(_thresholder(model), "response_method", None) == "decision_function":
        return "decision_function"  # which its threshold is for
    for method in ("predict_proba", "decision_function"):
        if hasattr(model, method):
            # One column for each pair of classes says nothing of any one of them.
            by_pairs = any(getattr(each, "decision_function_shape", "") == "ovo" for each in layers(model))
            is_unreadable = method == "decision_function" and by_pairs and len(_classes(model)) > 2
            return "predict" if is_unreadable else method
    return "predict" if _classes(model) else None


def _classes(model: Any) -> list[Any]:
    found = getattr(model, "classes_", None)
    return [] if found is None else np.asarray(found).tolist()


def _own_labels(adapter: Adapter, classes: Classes) -> list[Any]:
    """A classifier from a library that keeps no labels was fitted on 0, 1 and so on."""
    own = list(adapter.labels or _classes(adapter.model))
    if any(isinstance(label, list) for label in own):
        raise HeldoutError(f"The model {adapter.name} predicts several targets. Give a `model` of one.")
    return own or (list(range(len(classes))) if adapter.form else [])


def _matched(voice: Voice, own: list[Any], name: str) -> Voice:
    classes = voice.classes
    are_flags = len(classes) == 2 and all(isinstance(label, bool) for label in own)
    numbered = flag_codes(classes) if are_flags else sorted_codes(classes)
    for codes in ((), numbered) if len(own) == len(classes) else ((),):
        found = {label: at for label in own if (at := position(label, classes, codes)) is not None}
        if len(found) == len(own):
            return replace(voice, labels=found, is_guess=bool(codes))
    if len(stray := [label for label in own if position(label, classes) is None]) < len(own):
        return replace(
            voice,
            fault=f"It knows {quoted(stray)}, which no row of the target has: its classes are "
            f"{quoted(classes.names)}. Give rows of every class, such as the training table with `test`.",
        )
    return replace(
        voice,
        fault=f"Its classes are {quoted(own)}, and the target's are {quoted(classes.names)}. "
        f"Give the target as {name} learned it.",
    )


def _named_in_settings(model: Any, classes: Classes) -> dict[Any, int]:
    """The labels by which an unfitted model's settings know the classes: their names, or else their numbers."""
    named: list[Any] = []
    for part in parts(model):
        settings = part.get_params(deep=False) if hasattr(part, "get_params") else {}
        for weights in (settings.get("class_weight"), settings.get("class_weights")):
            named += list(weights) if isinstance(weights, dict) else []
        named += [] if settings.get("pos_label") is None else [settings["pos_label"]]
    if all(position(label, classes) is not None for label in named):
        return {label: at for label in named if (at := position(label, classes)) is not None}
    are_numbers = all(position(label, classes, sorted_codes(classes)) is not None for label in named)
    return dict(enumerate(sorted_codes(classes))) if are_numbers else {}


def _thresholder(model: Any) -> Any:
    return next((each for each in layers(model) if is_a(each, "BaseThresholdClassifier")), None)


def _own_cutoff(model: Any, voice: Voice) -> float:
    """Left alone, `predict` gives a tie to the first class. A threshold of its own gives it to `pos_label`."""
    first, last = voice.labels.values()
    threshold, takes_ties = 0.5, first
    if (fixed := _thresholder(model)) is not None and voice.form != "labels":
        given = getattr(fixed, "best_threshold_", getattr(fixed, "threshold", "auto"))
        if not isinstance(given, str):
            threshold = float(squashed(np.array(given)) if voice.form == "scores" else given)
        named = getattr(fixed, "pos_label", None)
        if hasattr(fixed, "_curve_scorer"):
            named = fixed._curve_scorer._get_pos_label()
        takes_ties = voice.labels.get(named, last)
    if voice.form == "labels" or takes_ties == voice.classes.positive:
        return threshold
    return float(np.nextafter(0.5, 1)) if threshold == 0.5 else 1 - threshold + _HAIR


def _of_regressor(adapter: Adapter, classes: Classes) -> Voice:
    """It learns 0 and 1, unless its answers show that it learned the target's own numbers."""
    if len(classes) > 2:
        raise HeldoutError(
            f"The model {adapter.name} predicts one number, and the target has {len(classes)} classes. "
            "Give a classifier, or if the target is an amount, set `task` to regression."
        )
    return Voice(classes, is_regressor=True, labels={0: 0, 1: 1}, is_guess=classes.values != (0, 1))
