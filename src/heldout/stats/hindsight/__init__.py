"""Which steps of a series a column was made from.

A planned price bears on today's sales, and last week's sales are much like today's, so no correlation shows a
look-ahead. Each test here rebuilds the column from the series, all but exactly, and must fail to rebuild it from
the steps that were known.
"""
