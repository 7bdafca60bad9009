from heldout.contamination.gap.record import Gaps, ModelGap
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words


@rule(
    "honest", needs=[], reads=["smallest_drop"], quantity="drop in the share of right answers", threshold=0.02
)
def fresh_set_drop(m: Gaps, threshold: float) -> Outcomes:
    """A language model does worse on fresh questions than on the public ones.

    What: A model's drop is beyond chance, corrected for the number of models, and at least 2 points. With
    three models or more it is a `warn` only if it also exceeds the drop that they have in common, and else a
    `note`. Ready-made gaps have no counts to test, so the rule is skipped.

    Why: A model that has seen the public questions scores higher on them than its skill warrants. But a
    harder fresh set lowers every model, so the drop that all share proves nothing.

    Example: One model falls from 82% to 69%, while the others fall by one point.

    Remedy: Quote the score on the fresh set, and search the training text with `heldout overlap`.
    """
    if m.smallest_drop is None:
        return Outcome("skipped", "Ready-made gaps carry no counts, so chance cannot be ruled out.")
    dropped = [model for model in m.models if model.flagged and model.drop >= threshold]
    if not dropped:
        found = "No model drops beyond chance"
        if any(model.flagged for model in m.models):
            found = f"Every drop that is beyond chance is under the threshold of {words.points(threshold)}"
        summary = f"{found}. A drop under {words.points(m.smallest_drop)} could go unseen."
        return Outcome("pass", summary, observed=m.models[0].drop)
    return [_judge(model) for model in dropped]


def _judge(model: ModelGap) -> Outcome:
    summary = (
        f"{model.model} drops by {words.points(model.drop)}, from {model.public:.1%} to {model.fresh:.1%}"
    )
    if model.excess and (model.excess.low or 0) <= 0:
        return Outcome(
            "note", f"{summary}, which a harder fresh set could explain.", [model.model], model.drop
        )
    beyond = (
        f": {words.points(model.excess.value)} more than the common drop explains" if model.excess else ""
    )
    remedy = "Quote these models' scores on the fresh set, and search their training text for the public questions."
    return Outcome("warn", f"{summary}{beyond}.", [model.model], model.drop, remedy=remedy)
