"""The line of a script at which a leak is made. Plain pandas makes no call that is traced, so the source is read."""

import ast
import re
from collections.abc import Callable

from heldout.scripts.case import Case
from heldout.scripts.replay.record import Route
from heldout.scripts.statements import called, statements_of
from heldout.tracing.log import Fit, Line

_MEASURES_OF_RELATION = re.compile(
    r"corr|cov$|mutual_info|^f_(classif|regression)$|chi2|pearson|spearman|ttest|importances"
)
_RANKINGS = {"argsort", "argpartition", "nlargest", "nsmallest", "top_k"}
_FILTERS = {"query", "filter", "between", "where"}
_SUMMARIES = {"groupby", "group_by", "over", "pivot_table", "crosstab", "rolling", "expanding", "ewm"}


class Script:
    def __init__(self, case: Case, target: str) -> None:
        self.case, self.target = case, target
        source = case.evaluation.trials[-1].source
        self.fit = source.line if source else case.evaluation.line
        self.statements = statements_of(case.log)

    def making(self, column: str) -> Line | None:
        """The statement that gives the column its values, or the one from which that draws the target."""
        # An encoder or a ColumnTransformer adds to a name, at either end.
        bare = column.rpartition("__")[2]
        for name in dict.fromkeys([column, bare, bare.rpartition("_")[0]]):
            if made := [(line, node) for line, node in self.statements if _assigns(node, name)]:
                sources = [*made, *self._feeding(made[0][1])]
                using = (line for line, node in sources if self._uses_target(node))
                return next(using, None) or self._step_given_target() or made[0][0]
        return None

    def _feeding(self, statement: ast.stmt) -> list[tuple[Line, ast.stmt]]:
        """Earlier statements that sum rows up into a variable or a column which it reads, the nearest first."""
        earlier = self.statements[: [node for _, node in self.statements].index(statement)]
        read = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        return [
            (line, node)
            for line, node in reversed(earlier)
            if isinstance(node, ast.Assign)
            and _SUMMARIES.intersection(called(node))
            and (
                any(isinstance(name, ast.Name) and name.id in read for name in node.targets)
                or any(_assigns(node, word) for word in _words(statement))
            )
        ]

    def _uses_target(self, statement: ast.stmt) -> bool:
        return self.target in _words(statement) or bool(_SUMMARIES.intersection(called(statement)))

    def line_of(self, route: Route | None) -> Line:
        """For a leak that no column's name leads to."""
        trial = self.case.evaluation.trials[-1]
        if route == "scored":
            return self.case.evaluation.line
        if route == "rows":
            return self._first(self._filters) or self.fit
        made_by = [
            step if isinstance(step, Fit) else step.fit for step in self.case.lineage.makers(trial.test)
        ]
        if taught := [fit for fit in made_by if fit and fit.target and fit.inputs.rows > trial.train.rows]:
            return taught[0].line
        if route == "columns":
            return self._wider_fit() or self._first(self._relates) or self._first(self._ranks) or self.fit
        if route == "inputs":
            return self._step_given_target() or self._first(self._sums_up_target) or self.fit
        return self.fit

    def _step_given_target(self) -> Line | None:
        """Such as an imputer that fills gaps from all columns."""
        lineage = self.case.lineage
        steps = lineage.makers(self.case.evaluation.trials[-1].test)
        return next((step.line for step in steps if self.target in lineage.column_names(step.inputs)), None)

    def _first(self, matches: Callable[[ast.stmt], bool]) -> Line | None:
        """A statement that keeps nothing, such as a print, leaks nothing."""
        kept = ((line, node) for line, node in self.statements if isinstance(node, ast.Assign | ast.Return))
        return next((line for line, node in kept if matches(node)), None)

    def _wider_fit(self) -> Line | None:
        """An earlier model that learned from more rows, and whose weights may have chosen the columns."""
        trial = self.case.evaluation.trials[-1]
        fits = (fit for fit in self.case.log.of(Fit) if trial.source and fit.turn < trial.source.turn)
        return next(
            (
                fit.line
                for fit in fits
                if fit.target and fit.inputs.rows >= trial.train.rows + trial.test.rows
            ),
            None,
        )

    def _relates(self, node: ast.stmt) -> bool:
        return any(map(_MEASURES_OF_RELATION.search, called(node)))

    def _ranks(self, node: ast.stmt) -> bool:
        return not _RANKINGS.isdisjoint(called(node))

    def _sums_up_target(self, node: ast.stmt) -> bool:
        return self.target in _words(node) and not _SUMMARIES.isdisjoint(called(node))

    def _filters(self, node: ast.stmt) -> bool:
        compares = any(isinstance(part, ast.Compare) for part in ast.walk(node))
        naming = re.compile(rf"(?<!\w){re.escape(self.target)}(?!\w)")  # perhaps within a query
        return (compares or not _FILTERS.isdisjoint(called(node))) and any(map(naming.search, _words(node)))


def _assigns(statement: ast.stmt, name: str) -> bool:
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(ctx=ast.Store(), slice=key):
                last = key.elts[-1] if isinstance(key, ast.Tuple) else key
                if any(_spells(part, name) for part in (last.elts if isinstance(last, ast.List) else [last])):
                    return True
            case ast.Attribute(ctx=ast.Store(), attr=attribute) if attribute == name:
                return True
            case ast.Call(
                func=ast.Attribute(attr="assign" | "with_columns" | "agg" | "select"), keywords=keywords
            ):
                if any(keyword.arg == name for keyword in keywords):
                    return True
            case ast.Call(
                func=ast.Attribute(attr="alias" | "rename" | "to_frame" | "reset_index" | "insert")
            ):
                given = [*node.args, *(keyword.value for keyword in node.keywords)]
                if any(_spells(part, name) for value in given for part in ast.walk(value)):
                    return True
    return False


def _spells(node: ast.AST, name: str) -> bool:
    """A constant, or an f-string or sum of strings that could give the name."""
    if isinstance(node, ast.Constant):
        return node.value == name
    if not isinstance(node, ast.JoinedStr | ast.BinOp):
        return False
    parts = node.values if isinstance(node, ast.JoinedStr) else [node.left, node.right]
    fixed = [str(part.value) if isinstance(part, ast.Constant) else None for part in parts]
    return any(fixed) and bool(
        re.fullmatch("".join(re.escape(text) if text else ".+" for text in fixed), name)
    )


def _words(statement: ast.stmt) -> list[str]:
    """Its strings and attributes, which is how a column is named."""
    nodes = list(ast.walk(statement))
    strings = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return strings + [node.attr for node in nodes if isinstance(node, ast.Attribute)]
