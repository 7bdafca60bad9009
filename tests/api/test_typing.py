"""Keywords and fields are written out for editors, so they must follow the settings and the records."""

import subprocess
import sys
from typing import get_args, get_type_hints

import pytest

import heldout
from heldout.api.fields import Fields
from heldout.api.kinds import KINDS, every_kind, kind_named


@pytest.mark.parametrize("job", KINDS)
def test_the_keywords_are_the_settings(job):
    (keywords,) = get_args(get_type_hints(getattr(heldout, job))["settings"])
    settings = kind_named(job).settings
    unused = set(settings.NOT_USED)
    assert set(keywords.__annotations__) - unused == set(settings.model_fields) - unused


def test_the_fields_are_those_of_the_records():
    assert set(Fields.__annotations__) == {name for kind in every_kind() for name in kind.record.model_fields}


def test_an_audit_loads_none_of_the_language_model_tools():
    code = """
import sys, heldout
str(heldout.audit({"y": range(9), "p": range(1, 10)}, target="y", prediction="p", require="drift"))
print([name for name in sys.modules if name.startswith("heldout.contamination")])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
