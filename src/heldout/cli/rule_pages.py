"""The rules' own documentation, from their docstrings."""

from typing import Any

from heldout.api.kinds import every_rule
from heldout.render.blocks import Block, Grid, Heading, Paragraph, section
from heldout.rules.rule import Rule
from heldout.schema.findings import QUESTIONS


def rule_list() -> list[Block]:
    blocks: list[Block] = []
    for question, title in QUESTIONS.items():
        rows = [[rule.name, rule.title] for rule in every_rule().values() if rule.question == question]
        blocks += section(title, [Grid([], rows, text_columns=2)] if rows else [])
    return blocks


def rule_page(rule: Rule[Any]) -> list[Block]:
    parts: list[Block] = [
        part for name, text in rule.page.items() for part in (Heading(name), Paragraph(text))
    ]
    return [Heading(rule.name), Paragraph(rule.title), *parts]
