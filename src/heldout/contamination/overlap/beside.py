"""What follows an item in the corpus: its answer, only its choices, or neither."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase

from heldout.contamination.matching.words import Words
from heldout.contamination.overlap.record import Beside
from heldout.contamination.reading.choices import Quiz

_CUE = re.compile(
    r"(?:\b(?:answer|ans|correct|key|solution|result|it is)\b|####|答案|正解|정답|คำตอบ)"
    r"(?:\W*\b(?:answer|is|option|choice)\b|是)*",
    re.IGNORECASE,
)
_LETTER = re.compile(r"\W*([A-J])(?!\w| [a-z])|\W*([a-j])(?:\W*$|[).])", re.MULTILINE)
_OPENING = 8  # words of a long answer that tell it
_SOON = 25  # words after the item, among which a worded answer needs no cue


def beside(passage: str, quiz: Quiz, row: int) -> Beside | None:
    """`passage` starts with the item. None if the benchmark gives nothing to look for."""
    choices, answer = quiz.choices[row], quiz.answers[row]
    if not (choices or answer):
        return None
    text, asked, *offered = _spelled([passage, quiz.questions[row], *choices])
    is_listed = sum(text.count(choice) > asked.count(choice) for choice in offered) > max(1, len(choices) / 2)
    if answer and (_is_said(passage, quiz, row) or (not is_listed and _follows(text, asked, answer))):
        return "answer"
    return "choices" if is_listed else "neither"


def _is_said(passage: str, quiz: Quiz, row: int) -> bool:
    """After a word such as "Answer", or on a line of its own, as in a record's field."""
    choices, answer, question = quiz.choices[row], quiz.answers[row], quiz.questions[row]
    result = answer.strip().rpartition("\n")[2]  # A worked solution ends in it.
    passage = unicodedata.normalize("NFKC", passage)
    lines = [line.strip() for line in passage.split("\n")[1:]]
    lines = lines[question.count("\n") :]
    last = lines[1 if lines and lines[0].startswith('["') else len(choices) :][:1]  # The choices may be JSON.
    letters = [letter for letter, choice in zip(ascii_uppercase, choices, strict=False) if choice == answer]
    if last and last[0] in (quiz.keys[row], result.strip(), *letters):
        return True
    # The question may have such words of its own, and so may a worked solution. Later ones are the next item's.
    for cue in list(_CUE.finditer(passage))[
        : (1 if choices else 3) + len(_CUE.findall(" ".join([question, *choices])))
    ]:
        said, *forms = _spelled([passage[cue.end() :], result, answer])
        letter = _LETTER.match(passage, cue.end()) if choices else None
        if letter and (letter[1] or letter[2]).upper() in letters:
            return True
        if any(form.strip() and said.startswith(_opening(form)) for form in forms):
            return True
    return False


def _follows(text: str, asked: str, answer: str) -> bool:
    """A number, or a word such as "no", follows any question by chance."""
    (spelled,) = _spelled([answer])
    reach = asked.count(" ") + _SOON + _OPENING
    is_worded = re.search(r"[^\W\d]{4}|[^\W\d\x00-\xff]{2}", answer) and answer.lower() not in {
        "true",
        "false",
    }
    return bool(is_worded) and _opening(text, reach).count(_opening(spelled)) > asked.count(_opening(spelled))


def _opening(spelled: str, words: int = _OPENING) -> str:
    return f" {' '.join(spelled.split()[:words])} "


def _spelled(texts: Sequence[str]) -> list[str]:
    """Each as its words' hashes between spaces, so that a search of text finds whole words in order."""
    words = Words.of(texts)
    hashes, firsts = list(map(str, words.hashes.tolist())), words.firsts.tolist()
    return [f" {' '.join(hashes[first:end])} " for first, end in pairwise(firsts)]
