"""The texts by which the items are looked for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from string import ascii_uppercase

import numpy as np

from heldout._arrays import Bools, Ints
from heldout.contamination.matching.grammar import points_at_choices
from heldout.contamination.matching.similarity import Wording
from heldout.contamination.matching.words import Words
from heldout.contamination.reading.choices import Quiz

_GENERIC = 3  # words that tell what it is about, up to which a question may say nothing without its choices
_LONGEST_ANSWER = 12  # words; a longer one is a worked solution, which is reworded too
_LONGEST_TAIL = 150
_LABELS = 8  # words such as "A" and "Answer"


class Sought:
    def __init__(self, texts: Sequence[str], quiz: Quiz) -> None:
        """`texts` are the fields that the user named."""
        self.quiz, self._named = quiz, texts

    @cached_property
    def copies(self) -> list[str]:
        """For the search word for word."""
        sides = zip(self._named, self.quiz.questions, self._with_choices, self._is_generic, strict=True)
        return [
            whole if is_generic and text == question else text for text, question, whole, is_generic in sides
        ]

    @property
    def variants(self) -> list[tuple[int, str]]:
        """Each item with its choices as they are usually listed: bare, lettered or numbered."""
        found = []
        for row, (question, choices) in enumerate(zip(self.quiz.questions, self.quiz.choices, strict=True)):
            for labels in (
                ([""] * len(choices), ascii_uppercase, range(1, len(choices) + 1)) if choices else ()
            ):
                lines = [f"{label} {choice}".strip() for label, choice in zip(labels, choices, strict=False)]
                found.append((row, "\n".join([question, *lines])))
        return found

    @cached_property
    def _questions(self) -> Wording:
        return Wording(self.quiz.questions)

    @cached_property
    def wording(self) -> Wording:
        """The question, or where that is not enough, the question with its choices or its answer."""
        questions = self._questions
        is_enough = questions.can_be_judged & ~self._is_generic
        sides = zip(self.quiz.questions, self._with_choices, self._with_answers, is_enough, strict=True)
        texts = [
            text if enough else whole if whole != text else answered
            for text, whole, answered, enough in sides
        ]
        return questions if texts == self.quiz.questions else Wording(texts)

    def fuller_wordings(self) -> list[Wording]:
        """A rephrasing seldom changes the choices or the answer, so with them it stands out more."""
        return [
            Wording(texts)
            for texts in (self._with_choices, self._with_answers)
            if texts != self.quiz.questions
        ]

    @property
    def fields_besides(self) -> tuple[str, ...]:
        """Worth reading where the corpus has them. Worked solutions are long, and a tiny item must stand alone."""
        are_short = all(len(answer.split()) <= _LONGEST_ANSWER for answer in self.quiz.answers)
        return (
            self.quiz.fields
            if any(self.quiz.choices) or (are_short and self.wording.can_be_judged.all())
            else ()
        )

    @cached_property
    def tails(self) -> Ints:
        """How many words after each item might hold its choices and its answer."""
        sizes = Words.of(
            [
                " ".join([*choices, answer])
                for choices, answer in zip(self.quiz.choices, self.quiz.answers, strict=True)
            ]
        ).sizes
        return np.where(sizes > 0, sizes + _LABELS, 0).clip(max=_LONGEST_TAIL)

    @cached_property
    def _with_choices(self) -> list[str]:
        return [
            "\n".join([text, *choices])
            for text, choices in zip(self.quiz.questions, self.quiz.choices, strict=True)
        ]

    @cached_property
    def _with_answers(self) -> list[str]:
        sides = zip(self.quiz.questions, self.quiz.answers, strict=True)
        return [
            f"{text}\n{answer}" if 0 < len(answer.split()) <= _LONGEST_ANSWER else text
            for text, answer in sides
        ]

    @cached_property
    def _is_generic(self) -> Bools:
        """Such as "Which of these is true?"."""
        words, offered = self._questions.stems, defaultdict(set)
        keys = [hashes.tobytes() for hashes in np.split(words.hashes, words.firsts[1:-1])]
        for key, choices in zip(keys, self.quiz.choices, strict=True):
            offered[key].add(frozenset(choices))
        sides = zip(keys, self.quiz.questions, self.quiz.choices, strict=True)
        leans = [
            len(offered[key]) > 1 or (bool(choices) and points_at_choices(text))
            for key, text, choices in sides
        ]
        return np.logical_and(leans, self._questions.telling <= _GENERIC)
