"""The size and sign of the errors."""

from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats
from heldout.measure.examples import example_rows
from heldout.measure.study import Study, ends
from heldout.measure.summed import Summary, Summed
from heldout.schema.errors import Distribution, Errors, WorstRow
from heldout.stats import weighted
from heldout.tasks.regression.metrics import relative_errors

_WORST_ROWS = 8


@dataclass(frozen=True)
class _Worst:
    rows: tuple[WorstRow, ...]

    def __add__(self, other: "_Worst") -> "_Worst":
        both = sorted([*self.rows, *other.rows], key=lambda row: -abs(row.actual - row.predicted))
        return _Worst(tuple(both[:_WORST_ROWS]))


def _summarise(study: Study) -> Summary:
    scored, tally = study.scored, study.tallying.tally
    return {
        "signed": tally(scored.errors),
        "squared": tally(scored.errors**2),
        "under": tally(scored.errors > 0),
        "over": tally(scored.errors < 0),
        "relative": tally(relative_errors(scored.actual, scored.predicted)),
        "worst": _Worst(_worst_rows(study)),
    }


def _finish(study: Study, sums: Summary) -> Errors:
    scored, signed, squared_error = study.scored, sums["signed"], sums["squared"].mean
    errors, bias = scored.errors, signed.resampler.mean(signed.shares)
    relative = relative_errors(scored.actual, scored.predicted)
    relative = relative[~np.isnan(relative)]
    beyond = np.abs(scored.predicted - scored.predicted.clip(scored.actual.min(), scored.actual.max()))
    return Errors(
        **ends("bias", bias),
        bias_share=bias.value**2 / squared_error if squared_error else 0.0,
        under_share=sums["under"].mean,
        over_share=sums["over"].mean,
        range_90=weighted.quantiles(errors, [0.05, 0.95], scored.weights).tolist(),
        absolute=_distribution(np.abs(errors), (np.abs(errors).min(), np.abs(signed.extremes).max())),
        signed=_distribution(errors, signed.extremes),
        relative=_distribution(relative, sums["relative"].extremes) if len(relative) else None,
        worst=sums["worst"].rows,
        worst_is_stray=bool(beyond.max() > np.abs(errors).max() / 2),
    )


measure_errors = Summed(_summarise, _finish)


def _distribution(values: Floats, extremes: tuple[float, float]) -> Distribution:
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
        min=extremes[0],
        median=median,
        max=extremes[1],
    )


def _worst_rows(study: Study) -> tuple[WorstRow, ...]:
    scored = study.scored
    size = np.abs(scored.errors)
    worst = np.argpartition(-size, min(_WORST_ROWS, len(size)) - 1)[:_WORST_ROWS]
    worst = worst[np.lexsort((worst, -size[worst]))]
    return tuple(
        WorstRow(place=row.place, values=row.values, actual=scored.actual[at], predicted=scored.predicted[at])
        for at, row in zip(worst, example_rows(study, scored.rows[worst], most=None), strict=False)
    )
