"""A judge that the user has written in Python."""

import sys
from pathlib import Path

import msgspec
from xxhash import xxh3_128_hexdigest as digest

from typelink.ask.questions import Judge, Question
from typelink.errors import InputError, ServiceError, TypelinkError
from typelink.io.plugins import load_plugin
from typelink.records import NIL, plain_value


class OwnJudge:
    """`judge` is an object with `answer`, or `python:MODULE:NAME`."""

    group, at_once = 32, 1

    def __init__(self, judge: Judge | str, model: str | None) -> None:
        source = None
        if isinstance(judge, str) and judge.lower().startswith("python:"):
            self._name = judge.partition(":")[2]
            self._judge: Judge = load_plugin(self._name, "answer")
            source = getattr(sys.modules.get(self._name.partition(":")[0]), "__file__", None)
        elif hasattr(judge, "answer"):
            self._name, self._judge = type(judge).__qualname__, judge
        else:
            raise InputError("--ask names no judge; give http://HOST:PORT/v1 or python:MODULE:NAME")
        code = Path(source).read_bytes() if source and Path(source).is_file() else b""
        self._version = self._name, model, digest(code)

    def identify(self, questions: list[Question]) -> list[object]:
        """All that each answer depends on. The judge may read any of a document."""
        documents = {id(each.document): each.document for each in questions}
        digests = {
            key: digest(msgspec.json.encode(plain_value(each))) for key, each in documents.items()
        }
        return [(self._version, digests[id(each.document)], *each[1:]) for each in questions]

    def ask(self, questions: list[Question]) -> tuple[list[str | None], int]:
        """The answers, and the tokens used, which are not known."""
        try:
            answers = list(self._judge.answer(questions))
        except TypelinkError:
            raise
        except Exception as error:
            raise ServiceError(f"the judge {self._name} failed: {error!r}") from error
        if len(answers) != len(questions):
            raise ServiceError(
                f"the judge {self._name} gave {len(answers)} answers to {len(questions)} "
                "questions; return a link, 'NIL' or None for each"
            )
        return [
            str(said) if said in (NIL, *each.candidates) else None
            for said, each in zip(answers, questions, strict=True)
        ], 0
