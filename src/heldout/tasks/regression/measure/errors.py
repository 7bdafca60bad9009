"""The size and sign of the errors."""

import numpy as np

from heldout._arrays import Floats
from heldout.measure.study import Study
from heldout.schema.errors import Distribution, Errors, WorstRow
from heldout.stats import weighted
from heldout.stats.regression import relative_errors

_WORST_ROWS = 8


def measure_errors(study: Study) -> Errors:
    scored = study.scored
    errors, weights = scored.errors, scored.weights
    bias = scored.resampler.mean(errors)
    squared_error = weighted.mean(errors**2, weights)
    relative = relative_errors(scored.actual, scored.predicted)
    relative = relative[~np.isnan(relative)]
    beyond = np.abs(scored.predicted - scored.predicted.clip(scored.actual.min(), scored.actual.max()))
    return Errors(
        bias=bias.value,
        bias_low=bias.low,
        bias_high=bias.high,
        bias_share=bias.value**2 / squared_error if squared_error else 0.0,
        under_share=weighted.mean(errors > 0, weights),
        over_share=weighted.mean(errors < 0, weights),
        range_90=weighted.quantiles(errors, [0.05, 0.95], weights).tolist(),
        absolute=distribution(np.abs(errors)),
        signed=distribution(errors),
        relative=distribution(relative) if len(relative) else None,
        worst=worst_rows(study),
        worst_is_stray=bool(beyond.max() > np.abs(errors).max() / 2),
    )


def distribution(values: Floats) -> Distribution:
    """Bins of a round width, with an edge at zero, so that no bin mixes too high with too low."""
    lowest, low, median, high, highest = np.quantile(values, [0, 0.05, 0.5, 0.95, 1])
    reach = 1.5 * (high - low) or np.inf
    start, stop = max(lowest, low - reach), min(highest, high + reach)
    rough = max(stop - start, 1e-6 * abs(median)) / np.clip(2 * len(values) ** 0.5, 8, 40) or 1.0
    decade = 10 ** np.floor(np.log10(rough))
    width = decade * min(step for step in (1, 2, 2.5, 5, 10, 20) if step * decade >= rough)
    edges = width * np.arange(np.floor(start / width), np.floor(stop / width) + 2)
    return Distribution(
        edges=edges.tolist(),
        counts=np.histogram(values, edges)[0].tolist(),
        below=int((values < edges[0]).sum()),
        above=int((values > edges[-1]).sum()),
        min=lowest,
        median=median,
        max=highest,
    )


def worst_rows(study: Study) -> tuple[WorstRow, ...]:
    scored = study.scored
    size = np.abs(scored.errors)
    worst = np.argpartition(-size, min(_WORST_ROWS, len(size)) - 1)[:_WORST_ROWS]
    worst = worst[np.lexsort((worst, -size[worst]))]
    return tuple(
        WorstRow(place=row.place, values=row.values, actual=scored.actual[at], predicted=scored.predicted[at])
        for at, row in zip(worst, study.examples(scored.rows[worst]), strict=False)
    )
