"""The errors of a regression, on the page."""

from heldout.render.blocks import Grid, Heading, paragraphs
from heldout.render.questions import Exhibit, charted, exhibits
from heldout.schema.audit import Measurements
from heldout.tasks.regression.charts import cloud_chart, histograms
from heldout.tasks.regression.text import coverage_blocks, error_parts_sentence, figures_of

_EXAMPLE_COLUMNS = 4


def error_exhibits(m: Measurements) -> list[Exhibit]:
    if m.errors is None:
        return []
    found = exhibits(["missed-coverage"] if m.ranges else ["biased-errors"], *coverage_blocks(m))
    found += exhibits([], *paragraphs(error_parts_sentence(m))) + charted(*histograms(m), cloud_chart(m))
    if worst := m.errors.worst:
        columns = list(worst[0].values)[:_EXAMPLE_COLUMNS]
        rows = [[*figures_of(row), *(row.values[name] for name in columns)] for row in worst]
        found += exhibits(
            [], Heading("The worst rows"), Grid(["", "Actual", "Predicted", "Error", *columns], rows)
        )
    return found
