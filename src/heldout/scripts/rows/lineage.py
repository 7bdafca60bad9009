"""Which rows are which, across all that a script did."""

from functools import cache
from typing import Any

from heldout._arrays import Bools, Ints
from heldout.scripts.rows.family import Family
from heldout.scripts.rows.makers import Makers
from heldout.scripts.rows.origins import Origins, Sources
from heldout.scripts.rows.relation import Relation, Side, relate
from heldout.scripts.rows.table import Part
from heldout.tracing.log import Fit, Log, Snapshot, Use


class Lineage:
    """Answers for any snapshot, in the log or made from one that is. A target helps to tell equal rows apart."""

    def __init__(self, log: Log, target: str | None = None) -> None:
        self._family = Family(log)
        self._sources = Sources(log, self._family, target)
        self._makers = Makers(log, self._family, self.positions)
        self._relation = cache(self._relate)

    def shared(
        self,
        seen: Snapshot,
        tested: Snapshot,
        seen_target: Snapshot | None = None,
        tested_target: Snapshot | None = None,
    ) -> Bools:
        """Which rows of `tested` are rows of `seen`, and not merely equal to one or a copy of one."""
        return self._relation(seen, tested, seen_target, tested_target).shared.copy()

    def copies(
        self,
        train: Snapshot,
        test: Snapshot,
        train_target: Snapshot | None = None,
        test_target: Snapshot | None = None,
    ) -> Bools:
        """Which rows of `test` have a copy in `train` that the script made before it split them. None is `shared`."""
        return self._relation(train, test, train_target, test_target).copies.copy()

    def positions(
        self,
        rows: Snapshot,
        among: Snapshot,
        rows_target: Snapshot | None = None,
        among_target: Snapshot | None = None,
    ) -> Ints:
        """Where each row, or a copy of it, stands in `among`, or -1."""
        return self._relation(among, rows, among_target, rows_target).positions.copy()

    def origins(self, snapshot: Snapshot, target: Snapshot | None = None) -> Origins | None:
        """The table that most of its rows were read in. Equal rows get different places."""
        return self._sources.origins(snapshot, target)

    def target_column(self, origins: Origins, values: Any) -> Any:
        """The name, or in an array the position, of the column that these targets were made from.

        It is None if they were made from the read's own `target`.
        """
        part = self._family.part(values) if isinstance(values, Snapshot) else Part(values)
        return self._sources.target_column(origins, part)

    def makers(self, snapshot: Snapshot) -> list[Fit | Use]:
        """The steps whose output it is, or is rows or columns of, from first to last."""
        return list(self._makers.of(snapshot))

    def column_names(self, snapshot: Snapshot) -> list[str]:
        """Its own, or those of the columns that they were made from, or else x0, x1 and so on."""
        return list(self._makers.names(snapshot))

    def _relate(
        self, seen: Snapshot, tested: Snapshot, seen_target: Snapshot | None, tested_target: Snapshot | None
    ) -> Relation:
        return relate(self._side(seen, seen_target), self._side(tested, tested_target))

    def _side(self, snapshot: Snapshot, target: Snapshot | None) -> Side:
        family = self._family
        return Side(family.part(snapshot), family.target(snapshot, target), family.ancestry(snapshot, target))
