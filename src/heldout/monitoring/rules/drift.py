from heldout.monitoring import phrases
from heldout.monitoring.record import Monitored
from heldout.rules.evidence import CHANCE
from heldout.rules.rule import Outcome, rule
from heldout.schema import words

_TOLD = 3


@rule(
    "learned",
    needs=["moves"],
    reads=["changes"],
    quantity="largest gap in the share of rows below a value",
    threshold=0.1,
)
def drift(m: Monitored, threshold: float) -> Outcome:
    """Some inputs of the new rows have moved.

    What: Each input is compared with the reference's, and the moves are ranked by what they do to the score. This is a
    `note`: the alarm, if there is cause for one, is `estimated-drop`.

    Why: Inputs move all the time, and most moves do no harm.

    Example: The average age rose from 39 to 47, which raises the error by about 12%.

    Remedy: None, unless the score is expected to drop.
    """
    moves = [move for move in m.moves if move.size >= threshold and move.p_value < CHANCE]
    if not moves:
        return Outcome("pass", f"No {'other ' * bool(m.changes)}input has moved by much.")
    said = []
    for move in moves[:_TOLD]:
        effect = phrases.effect(move)
        harmless = (
            "which leaves the score about as it was" if move.matters else "which does not matter to the score"
        )
        which = (
            "" if move.effect is None else f", {harmless if effect.startswith('none') else f'which {effect}'}"
        )
        said.append(f"T{phrases.moved(move)[1:]}{which}.")
    rest = [move.column for move in moves[_TOLD:]]
    said += [f"There are moves in {words.listing(rest)} too."] * bool(rest)
    return Outcome(
        "note",
        " ".join(said),
        [move.column for move in moves],
        max(move.size for move in moves),
        because=["estimated-drop"],
    )
