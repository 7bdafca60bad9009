"""How good predictions that cannot be made again could honestly be."""

from contextlib import suppress
from dataclasses import replace

import polars as pl

from heldout._rows import spread
from heldout.measure.good.floor import estimate_noise
from heldout.measure.good.generalisation import training_error
from heldout.measure.honest.leaks import leaked_columns
from heldout.measure.study import Study, estimate
from heldout.schema.exceptions import CannotMeasureError, ModelError
from heldout.schema.exposure import Plausibility


def measure_plausibility(study: Study) -> Plausibility:
    if leaked_columns(study):
        raise CannotMeasureError("An input gives the answer away, so any score is plausible.")
    scored, noise, training = study.scored, estimate_noise(_with_past_as_inputs(study)), None
    with suppress(CannotMeasureError, ModelError):
        training = training_error(study)
    return Plausibility(
        model=estimate(study.task.yardstick.interval(scored.actual, scored.predicted, scored.resampler)),
        floor=noise.floor.value,
        floor_is_bound=noise.is_bound,
        flat=spread(scored.actual, scored.weights) ** 0.5,
        training=training,
        lead=study.task.lead_on_plain_models(study),
    )


def _with_past_as_inputs(study: Study) -> Study:
    """A forecast may honestly draw on its series' past, whether or not the table has columns for it."""
    if study.past is None:
        return study
    added = [pl.Series(f"({guess.label})", guess.predicted, nan_to_null=True) for guess in study.past.guesses]
    names, table = [column.name for column in added], study.table
    types = {**table.types, **dict.fromkeys(names, table.types[study.target])}
    table = replace(table, frame=table.frame.with_columns(added), types=types, native=None)
    return replace(study, table=table, inputs=(*study.inputs, *names))
