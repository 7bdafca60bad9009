"""The kinds of report: for each, its record, its rules, and how it is judged and laid out."""
