"""What a fitted model's predictions of classes are: their form, and the cutoff in use."""

from dataclasses import replace

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.class_outputs import heard
from heldout.models.classes import Answers
from heldout.models.folds import OutOfFold
from heldout.models.model import Model
from heldout.models.outputs import as_numbers
from heldout.models.shares import METRICS_OF_ORDER, are_shares_with_strays
from heldout.models.user import UserModel
from heldout.schema.exceptions import HeldoutError


def with_form(model: Model, test: Ints, actual: Floats, metric: str) -> Model:
    """A function or a regressor does not say what it returns, so that is told from its answers. Its refits keep it."""
    fits = _user_fits(model)
    if not fits or (voice := fits[0].voice) is None or voice.form:
        return model
    folds = model.folds(test) if isinstance(model, OutOfFold) else np.zeros(len(test))
    parts = [test[folds == at] for at in range(len(fits))]
    values = (
        np.concatenate([fit.raw(rows) for fit, rows in zip(fits, parts, strict=True)])
        if len(fits) > 1
        else fits[0].raw(test)
    )
    voice, note = heard(voice, values, float(actual.mean()), model.name)
    is_in_doubt = voice.form == "scores" and not voice.is_regressor and metric not in METRICS_OF_ORDER
    if is_in_doubt and are_shares_with_strays(numbers := as_numbers(values)):
        raise fits[0].stray_error(numbers, np.concatenate(parts), may_be_scores=True)
    fits[0].output_notes.add(note)
    told = [replace(fit, voice=fit.voice and fit.voice.speaking_like(voice)) for fit in fits[1:]]
    told.insert(0, replace(fits[0], voice=voice))
    return model.of(told) if isinstance(model, OutOfFold) else told[0]


def answers_of(model: Model, cutoff: float | None) -> Answers:
    """`cutoff` is the user's. Folds that each tuned their own share the middle one."""
    voices = [fit.voice for fit in _user_fits(model) if fit.voice]
    if not voices:
        return Answers().cut_at(cutoff)
    if len(forms := sorted({voice.form or "probabilities" for voice in voices})) > 1:
        raise HeldoutError(
            f"The model {model.name} gives {forms[0]} in one fold and {forms[1]} in another. Fix its settings."
        )
    middle = sorted(voice.cutoff for voice in voices)[len(voices) // 2]
    first = voices[0]
    is_unnamed = not first.labels and first.form != "labels"
    return Answers(forms[0], middle, first.codes, first.is_guess, is_unnamed).cut_at(cutoff)


def voice_notes(model: Model) -> list[str]:
    """On a model whose labels are not the classes' names."""
    return [note for fit in _user_fits(model)[-1:] if fit.voice for note in fit.voice.notes]


def own_calls(model: Model, rows: Ints) -> Floats | None:
    """What a classifier's own `predict` says, if that was not what it was asked."""
    fits = _user_fits(model)
    voices = [fit.voice for fit in fits if fit.voice and fit.voice.method not in (None, "predict")]
    if not voices or fits[0].adapter.method or not hasattr(fits[0].adapter.model, "predict"):
        return None
    asked = [
        replace(fit, voice=replace(voice, method="predict", form="labels"))
        for fit, voice in zip(fits, voices, strict=True)
    ]
    try:
        return (model.of(asked) if isinstance(model, OutOfFold) else asked[0]).predict(rows)
    except HeldoutError:  # The audit does not need it.
        return None


def _user_fits(model: Model) -> list[UserModel]:
    fits = model.models if isinstance(model, OutOfFold) else [model]
    return [fit for fit in fits if isinstance(fit, UserModel)]
