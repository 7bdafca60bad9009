"""How many equal rows on two sides are the same rows. Equal rows are common by nature, so this counts."""

from dataclasses import dataclass

import numpy as np

from heldout._arrays import Bools, Ints
from heldout.scripts.rows.link import Link, join, pick, tally, turn_in_kind

_SURE_ROWS = 5  # that must be shared, before their share is taken to hold for rows with twins too
_KINDS = 30  # from which a share is estimated
_DRAWS = 50
_MOST_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Overlap:
    """Two sets of rows that came from one table."""

    link: Link  # from the tested rows to the seen ones
    had: Ints  # how many rows of each kind that table had
    seen_has_copies: bool
    tested_has_copies: bool
    is_doubtful: bool

    @classmethod
    def of(cls, seen: Link, tested: Link) -> "Overlap":
        if seen.is_pinned and tested.is_pinned:
            first = second = kinds = seen.theirs
        else:
            first, second = join(seen.theirs, seen.kinds, tested.theirs, tested.kinds)
            kinds = np.maximum(pick(first, seen.theirs), pick(second, tested.theirs))
        link = Link(
            pick(second, np.where(tested.found, tested.ours, -1)),
            pick(first, np.where(seen.found, seen.ours, -1)),
        )
        had = tally(kinds, link.kinds)[: link.kinds]
        return cls(link, had, seen.has_copies, tested.has_copies, seen.is_doubtful or tested.is_doubtful)

    @property
    def is_split_after_copying(self) -> bool:
        """Both sides hold copies, and the seen side does not hold all of the other."""
        is_within = bool((self.link.wanted <= self.link.offered).all())
        return self.seen_has_copies and self.tested_has_copies and not is_within

    def shared(self) -> Bools:
        """The rows that the table had too few of for each side to have its own."""
        link = self.link
        # Where a side holds copies, many equal rows may be only one.
        seen = np.minimum(link.offered, 1) if self.seen_has_copies else link.offered
        tested = np.minimum(link.wanted, 1) if self.tested_has_copies else link.wanted
        forced = np.maximum(seen + tested - self.had, 0)
        is_sure = (tested == self.had) & (tested > 0) & (not self.is_doubtful)
        # Copies that the seen side hides would force rows too, but could not hide among many small kinds.
        is_widespread = (forced[self.had <= _SURE_ROWS] > 0).sum() >= _KINDS and not self.is_doubtful
        if not (forced[is_sure].any() or is_widespread or seen.sum() + tested.sum() > self.had.sum()):
            return np.zeros(len(link.ours), dtype=bool)
        turns = turn_in_kind(link.ours)
        shared = turns < pick(np.where(forced == tested, link.wanted, forced), link.ours, 0)
        # That is a least number. The likeliest of the other rows make up the rest.
        missing = round(self._share() * (link.ours >= 0).sum()) - shared.sum()
        open_rows = np.flatnonzero(~shared & (turns < link.choices))
        odds = (link.choices - turns)[open_rows] / self.had[link.ours[open_rows]]
        shared[open_rows[np.argsort(-odds, kind="stable")[: max(missing, 0)]]] = True
        return shared

    def _share(self) -> float:
        """Of the tested rows that were seen, by those without twins, or else by the counts of each kind."""
        seen, tested, had = self.link.offered, self.link.wanted, self.had
        singles = seen[(had == 1) & (tested > 0)] > 0
        is_all = len(singles) >= _SURE_ROWS and singles.all() and (tested <= seen).all()
        if is_all or len(singles) >= _KINDS:
            return float(singles.mean())
        if self.seen_has_copies or self.tested_has_copies or (tested > 0).sum() < _KINDS:
            return 0
        weights = 1 / np.sqrt(np.maximum(had, 1))
        sides = np.column_stack([tested, had - tested]) * weights[:, None]
        return float(np.linalg.lstsq(sides, seen * weights)[0][0])

    def copies(self, *, was_copied_before: bool) -> Bools:
        """Tested rows with a copy among the seen ones. Each side may also have been resampled on its own."""
        link = self.link
        is_single = pick(self.had, link.ours, 0) == 1
        is_proven = (link.found & is_single).any() or (
            is_single.sum() < _SURE_ROWS and (was_copied_before or (link.wanted > 0).sum() >= _KINDS)
        )
        surplus = (
            (link.offered + link.wanted - self.had)
            * (link.offered > 0)
            * (is_proven and not self.is_doubtful)
        )
        return turn_in_kind(link.ours) < pick(surplus, link.ours, 0)


def is_beyond_chance(link: Link) -> bool:
    """Whether more of our rows are among theirs than if both were dealt from one pile, rare rows included."""
    kept = max(1, link.kinds * _MOST_ROWS // (len(link.ours) + len(link.theirs)))
    chosen = np.random.default_rng(0).permutation(link.kinds)[: max(kept, 1000)]
    wanted, pile = link.wanted[chosen], (link.wanted + link.offered)[chosen]
    rng = np.random.default_rng(0)
    hands = np.vstack([wanted, rng.multivariate_hypergeometric(pile, int(wanted.sum()), size=_DRAWS)])
    pairs = np.minimum(hands, pile - hands)
    rows, kinds = pairs.sum(axis=1), (pairs > 0).sum(axis=1)
    return bool(rows[0] > rows[1:].mean() + 4 * rows[1:].std() + 1 and kinds[0] >= kinds[1:].mean())
