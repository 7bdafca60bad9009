"""How good predictions that cannot be made again could honestly be."""

from contextlib import suppress
from dataclasses import replace

import polars as pl

from heldout._rows import spread
from heldout.measure.good.baselines import measure_baselines
from heldout.measure.good.floor import estimate_noise
from heldout.measure.good.generalisation import training_error
from heldout.measure.honest.leaks import leaked_columns
from heldout.measure.noise import Noise
from heldout.measure.past import Past
from heldout.measure.study import Study, estimate
from heldout.schema.exceptions import CannotMeasureError, ModelError
from heldout.schema.exposure import Plausibility
from heldout.stats import weighted


def measure_plausibility(study: Study) -> Plausibility:
    if leaked_columns(study):
        raise CannotMeasureError("An input gives the answer away, so any score is plausible.")
    noise = _noise_beside_past(study, study.past) if study.past else estimate_noise(study)
    scored, training = study.scored, None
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


def _noise_beside_past(study: Study, past: Past) -> Noise:
    """A forecast may honestly draw on its series' past, whether or not the table has columns for it.

    One plain model can learn from series of all sizes only if each is scaled, and so the floor is scaled back.
    """
    columns = {f"({guess.label})": guess.predicted for guess in past.guesses}
    scaled = [
        pl.Series(name, values / past.sizes, nan_to_null=True)
        for name, values in (*columns.items(), (study.target, study.actual))
    ]
    table, scored = study.table, study.scored
    types = {**table.types, **dict.fromkeys(columns, table.types[study.target])}
    table = replace(table, frame=table.frame.with_columns(scaled), types=types, native=None)
    predicted = scored.predicted / past.sizes[scored.rows]
    like = replace(study, table=table, inputs=(*study.inputs, *columns), predicted=predicted, is_cleared=True)
    noise = estimate_noise(like)
    ours, theirs = (weighted.mean(each.scored.squares, scored.weights) for each in (study, like))
    floor = noise.floor.scaled((ours / theirs) ** 0.5 if theirs else 1)
    reached = [each.rmse for each in measure_baselines(study)]
    return noise._replace(floor=floor.scaled(min(1, min(reached, default=floor.value) / (floor.value or 1))))
