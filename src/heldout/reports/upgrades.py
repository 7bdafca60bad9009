"""What the JSON of earlier releases lacks. An upgrade only adds: every stored value stays."""

from typing import Any

from heldout.tasks import TASKS

_NOT_MADE = "The release that made this report did not measure it. Run it again."


def upgrade_audit(stored: dict[str, Any]) -> dict[str, Any]:
    """Of an audit or a comparison."""
    added: dict[str, Any] = {
        field: _described(stored[field]) for field in ("metrics", "champion_metrics") if field in stored
    }
    later = [] if "location" in stored["settings"] else ["neighbours"]
    if "series" not in stored["settings"] and stored.get("task", "regression") == "regression":
        later += ["look_ahead", *["ranges"] * (stored.get("kind") != "compare")]
    if "stages" not in stored and "stops" not in stored:
        later += ["ledger", "exposure", *(["retrials"] if stored.get("kind") == "compare" else [])]
    added["skipped"] = stored.get("skipped", {}) | dict.fromkeys(later, _NOT_MADE)
    return stored | added


def _described(scores: dict[str, Any]) -> dict[str, Any]:
    if all("best_constant" in score for score in scores.values()):
        return scores
    known = {name: metric.description for name, metric in TASKS["regression"]().metrics.items()}
    return {name: known.get(name, {"label": name}) | score for name, score in scores.items()}
