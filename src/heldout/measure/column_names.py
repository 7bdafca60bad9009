"""What a column's name hints at."""

import re

_ID_WORDS = {"id", "key", "serial", "uid", "uuid"}
_THING_WORDS = _ID_WORDS | {"#", "customer", "guid", "name", "patient", "subject", "user"}
_PERSON = re.compile(
    r"(account|address|mail|phone|ssn|surname|username)[\W_]?(no|num|number)?$", re.IGNORECASE
)
_ROW_ID = re.compile(rf"(?i:(^|[^a-z])({'|'.join(sorted(_ID_WORDS))}|index)$|^id[^a-z])|[a-z](Id|ID)$")


def name_words(name: str) -> set[str]:
    """The words of a column name, however it is spelled: patientID, patient_id, patient#."""
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)}


def names_a_thing(name: str) -> bool:
    """As patient_id and car name do."""
    return bool(name_words(name) & _THING_WORDS)


def names_a_person(name: str) -> bool:
    """As email and phone_number do, and email_count does not."""
    return bool(_PERSON.search(name))


def names_a_row(name: str) -> bool:
    """As order_id does, where the word stands last, and key_count does not."""
    return bool(_ROW_ID.search(name))
