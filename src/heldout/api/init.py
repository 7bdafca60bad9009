"""Write the draft of `heldout init`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from heldout.api.boundary import guarded
from heldout.api.files import existing, resolved, write_texts
from heldout.jobs.draft import draft_settings
from heldout.render.toml import toml_text
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import Settings


@guarded()
def write_draft(data: str, path: Path, given: Mapping[str, Any]) -> None:
    if existing([resolved(path)]):
        raise HeldoutError(f"{path} exists already. Remove it, or name another file with --out.")
    write_texts({path: toml_text(draft_settings(data, Settings.parse(given)))})
