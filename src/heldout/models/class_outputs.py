"""What a user's model returns for a target of classes, in the shape that `heldout._rows` describes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from heldout._arrays import Floats
from heldout.models.class_labels import certainties, codes_of, columns_by_name, numbering, position, quoted
from heldout.models.classes import squashed
from heldout.models.outputs import as_numbers, in_order, is_missing
from heldout.models.shares import are_shares, checked_shares, plain_cutoff
from heldout.models.voice import Voice
from heldout.schema.exceptions import HeldoutError, ModelError, describe


def as_array(
    output: Any, count: int, name: str, given: Callable[[], Any], voice: Voice
) -> tuple[Any, list[str]]:
    """One value for each row, or a column for each class, with notes. See `read_output`."""
    output, notes = in_order(output, given, name)
    frame = nw.from_native(output, eager_only=True, pass_through=True)
    values = np.asanyarray(output)
    if values.ndim not in (1, 2) or len(values) != count:
        raise _shape_error(values, count, name, voice)
    if values.ndim == 1 or values.shape[1] == 1:
        return values.ravel(), notes
    if isinstance(frame, nw.DataFrame) and not voice.labels:
        spread = np.zeros((count, len(voice.classes)))
        spread[:, columns_by_name(frame.columns, voice.classes, f"The output of {name}")] = _numbers(
            values, name
        )
        return spread, notes
    if values.shape[1] != len(voice.labels or voice.classes) or voice.is_regressor:
        raise _shape_error(values, count, name, voice)
    return values, notes


def heard(voice: Voice, values: Any, share: float, name: str) -> tuple[Voice, str]:
    """With the form that these answers have, and a note that says so. `share` of the rows are positive."""
    classes, voice = voice.classes, replace(voice, is_heard=True)
    if values.ndim == 1 and not voice.is_regressor and (distinct := _distinct(values, len(classes))):
        codes = () if all(label in voice.labels for label in distinct) else codes_of(distinct, classes)
        if codes is not None:
            told = f"The model returns labels{f', read as {numbering(codes, classes)}' * bool(codes)}."
            return replace(voice, form="labels", codes=codes, is_guess=bool(codes)), told
        if len(classes) > 2 or any(isinstance(label, str | bytes) for label in distinct):
            raise HeldoutError(_stray(distinct, name, voice))
    numbers = _numbers(values, name)
    voice = replace(voice, form="probabilities" if are_shares(numbers) else "scores")
    if voice.form == "scores" and voice.is_regressor:
        voice = _between_its_numbers(voice, numbers, share)
    elif voice.form == "scores" and values.ndim == 1:
        cutoff = plain_cutoff(numbers, share if voice.sign > 0 else 1 - share)
        voice = replace(voice, cutoff=cutoff if voice.sign > 0 else 1 - cutoff)
    whose = (
        "each class, by name or else in sorted order"
        if values.ndim == 2
        else classes.names[voice.rises_with or 0]
    )
    return voice, f"The model's numbers are read as {voice.form} of {whose}."


def _between_its_numbers(voice: Voice, numbers: Floats, share: float) -> Voice:
    """A regressor learned 0 and 1, or the target's own numbers. Its mean tells which, and it is cut halfway."""
    classes, mean = voice.classes, numbers[np.isfinite(numbers)].mean() if np.isfinite(numbers).any() else 0
    later = share if classes.positive else 1 - share
    pairs: list[Any] = [(0, 1), *([classes.values] if type(classes.values[0]) in (int, float) else [])]
    low, high = min(pairs, key=lambda pair: abs(pair[0] + later * (pair[1] - pair[0]) - mean))
    cutoff = float(squashed(np.array(voice.sign * (low + high) / 2)))
    return replace(voice, labels={low: 0, high: 1}, is_guess=(low, high) != classes.values, cutoff=cutoff)


def read_answers(values: Any, name: str, voice: Voice) -> Floats:
    """Of what `as_array` gives."""
    classes = voice.classes
    if voice.form == "labels":
        return _read_labels(values, name, voice)
    numbers, what = _numbers(values, name), f"The probabilities of {name}"
    if voice.form == "probabilities":
        numbers = checked_shares(numbers.clip(0, 1) if voice.is_heard else numbers, what)
    if numbers.ndim == 1 and len(voice.labels) == 1:  # It has only ever seen one class.
        numbers = numbers[:, None]
    elif numbers.ndim == 1 and len(voice.labels or classes) == 2:
        other = 1 - numbers if voice.form == "probabilities" else -numbers
        numbers = np.column_stack([other, numbers][:: 1 if voice.labels or classes.positive else -1])
    elif numbers.ndim == 1:
        raise _shape_error(numbers, len(numbers), name, voice)
    elif voice.form == "scores" and len(classes) == 2:  # Each counts only against the other.
        numbers = numbers - numbers[:, ::-1]
    numbers = squashed(numbers) if voice.form == "scores" else numbers
    positions = list(voice.labels.values()) or list(range(len(classes)))
    if positions != list(range(len(classes))):
        given, numbers = numbers, np.zeros((len(numbers), len(classes)))
        for column, at in enumerate(positions):  # Two of its labels may be one class, typed two ways.
            numbers[:, at] += given[:, column]
        numbers[np.isnan(given).any(axis=1)] = np.nan
    return classes.narrowed(numbers)


def _read_labels(values: Any, name: str, voice: Voice) -> Floats:
    if values.ndim == 2:
        raise _shape_error(values, len(values), name, voice)
    labels = values.tolist()
    found = {label: _position(label, voice) for label in set(labels) if not is_missing(label)}
    if stray := [label for label, at in found.items() if at is None]:
        raise (ModelError if voice.is_heard else HeldoutError)(_stray(stray, name, voice))
    return certainties(np.array([found.get(label, -1) for label in labels], np.int64), voice.classes)


def _position(label: Any, voice: Voice) -> int | None:
    if label in voice.labels:
        return voice.labels[label]
    by_text = {str(own): at for own, at in voice.labels.items()}  # CatBoost gives true and false as text
    return by_text.get(str(label), position(label, voice.classes, voice.codes))


def _distinct(values: Any, classes: int) -> list[Any]:
    """Enough of them to tell whether they are labels."""
    labels = (label for label in dict.fromkeys(values.tolist()) if not is_missing(label))
    return [label for label, _ in zip(labels, range(10 * classes), strict=False)]


def _numbers(values: Any, name: str) -> Floats:
    try:
        return as_numbers(values)
    except (TypeError, ValueError) as error:
        problem = f"The model {name} failed as its predictions were read as numbers. {describe(error)}"
        raise ModelError(problem) from error


def _stray(labels: Sequence[Any], name: str, voice: Voice) -> str:
    stray = [label for label in labels if position(label, voice.classes) is None]
    return (
        f"The model {name} returned {quoted(stray[:1])}, which is none of the target's classes: "
        f"{quoted(voice.classes.names)}. It must return one of those, or a probability for each."
    )


def _shape_error(values: Any, count: int, name: str, voice: Voice) -> HeldoutError:
    return HeldoutError(
        f"The model {name} returned shape {values.shape} for {count} rows, and the target has "
        f"{len(voice.classes)} classes. It must return a label for each row, or a number for each class."
    )
