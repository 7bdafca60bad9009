"""What a fitted model does not say about its input, learned by asking it about a few rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from narwhals.dependencies import is_pandas_dataframe

from heldout._arrays import Floats, Ints
from heldout.models.feed import Feed, with_levels
from heldout.models.levels import Levels
from heldout.models.matching import WAY_OUT, matched_share, ways_to_write
from heldout.models.user import UserModel
from heldout.schema.exceptions import HeldoutError

_ROWS_FOR_LEVELS = 2000
_ROWS_FOR_LABELS = 20
_MOSTLY = 0.5
_UNSEEN = "a level that no model has seen"


def with_known_spellings(model: UserModel, levels: Mapping[int, Levels]) -> UserModel:
    """CatBoost keeps only hashes. The spelling that it knows is the one that it tells from an unseen level."""
    own = model.table.native and model.table.native.data
    if type(own) is type(model.feed.data):  # the user's own values
        return model
    feed, rows = model.feed, _spread(len(model.table), _ROWS_FOR_LEVELS)
    hashed = {at: known for at, known in levels.items() if known.is_hashed}
    ways = {at: list(ways_to_write(model.table, feed.columns[at], known)) for at, known in hashed.items()}
    for at, (first, *_) in ways.items():
        feed = feed.with_column(at, first)
    faults, notes = [], []
    for at, each in ways.items():
        name, few = feed.columns[at], replace(feed, data=feed.take(rows, {}))
        unseen = replace(each[0], distinct=[_UNSEEN] * len(each[0].distinct))
        blind, *answers = (
            _answer(model, few.with_column(at, replace(way, codes=way.codes[rows])), np.arange(len(rows)))
            for way in (unseen, *each)
        )
        if blind is None:
            continue
        moved = [0 if answer is None else int((answer != blind).sum()) for answer in answers]
        if best := int(np.argmax(moved)):
            feed = feed.with_column(at, each[best])
            notes.append(f"The values of {name} were matched to the model's own levels.")
        if not any(moved) and hashed[at].matters and len(set(each[0].distinct) - {None}) > 1:
            faults.append(f"No value of '{name}' is among its levels. {WAY_OUT}")
    return replace(model, feed=replace(feed, faults=(*feed.faults, *faults), notes=(*feed.notes, *notes)))


def with_guessed_levels(model: UserModel, levels: Mapping[int, Levels]) -> UserModel:
    """The levels behind a step of the user's own, where a file mostly spells them and the model takes them."""
    table, feed = model.table, model.feed
    guesses = {
        at: known
        for at, known in levels.items()
        if known.is_guess
        and not table.native
        and matched_share(table, feed.columns[at], known.values) >= _MOSTLY
    }
    for as_category in (False, True) if guesses else ():
        for at, known in guesses.items():
            feed = with_levels(feed, table, at, replace(known, as_category=known.as_category and as_category))
        if _answer(model, feed, _spread(len(table), _ROWS_FOR_LEVELS)) is not None:
            return replace(model, feed=feed)
        feed = model.feed
    return model


def with_labels_if_read(model: UserModel) -> UserModel:
    """An index that only counts rows is renumbered, unless the user's own code looks rows up by it."""
    feed = model.feed
    if model.can_refit or model.adapter.needs.names or not is_pandas_dataframe(feed.data):
        return model
    if not model.table.native or feed.data.index.name is not None or feed.data.index.dtype.kind != "i":
        return model
    rows, kept = _spread(len(model.table), _ROWS_FOR_LABELS), replace(feed, keeps_labels=True)
    labelled, renumbered = _answer(model, kept, rows), _answer(model, feed, rows)
    if labelled is None or (renumbered is not None and np.isnan(labelled).sum() > np.isnan(renumbered).sum()):
        return model
    is_same = renumbered is not None and np.allclose(labelled, renumbered, 1e-9, 0, equal_nan=True)
    return model if is_same else replace(model, feed=kept)


def _answer(model: UserModel, feed: Feed, rows: Ints) -> Floats | None:
    """None if it fails, which the real prediction will report."""
    try:
        return replace(model, feed=replace(feed, faults=()), output_notes=set()).predict(rows)
    except HeldoutError:
        return None


def _spread(count: int, most: int) -> Ints:
    """From the last row to the first, so that no row keeps its number."""
    return np.unique(np.linspace(0, count - 1, most).astype(np.int64))[::-1].copy()
