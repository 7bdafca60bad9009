"""Tell words from values, ids from numbers, and free text from categories."""

import polars as pl

from heldout.tables.dates import may_be_dates
from heldout.tables.markers import without_markers
from heldout.tables.numbers import look_like_numbers, may_be_numbers

TRUTH = "(?i)^(?:true|false)$"
FEW_LEVELS = 20
_SENTENCE_CHARACTERS = 50
_EXACT_IN_A_FLOAT = 2**53


def plainly_words(sample: pl.Series) -> bool:
    sample = without_markers(sample).drop_nulls()
    are_figures = may_be_numbers(sample) or look_like_numbers(sample)
    return not (are_figures or may_be_dates(sample) or sample.str.contains(TRUTH).all())


def beyond_floats(whole: pl.Series) -> bool:
    return any(isinstance(end, int) and abs(end) > _EXACT_IN_A_FLOAT for end in (whole.min(), whole.max()))


def is_text(values: pl.Series) -> bool:
    """Whether the values recur too seldom to be learned from, or are sentences."""
    levels = values.n_unique()
    many, seldom = levels > FEW_LEVELS, levels * 2 > len(values)
    sentences = values.str.len_bytes().cast(pl.Int64).sum() > _SENTENCE_CHARACTERS * len(values)
    return many + seldom + sentences >= 2 or (levels >= 5 and levels > 0.9 * len(values))
