"""Putting a batch's questions to a judge, except those that it has answered before."""

import hashlib
import threading
from multiprocessing.pool import ThreadPool

from tqdm import tqdm

from typelink.ask.answers import Answers
from typelink.ask.chat import Chat
from typelink.ask.own_judge import OwnJudge
from typelink.ask.questions import Judge, Question, doubtful, question
from typelink.batch.arrange import Batch
from typelink.io.files import StrPath
from typelink.io.web import is_url
from typelink.kb.base import KnowledgeBase
from typelink.kb.download.catalogue import data_folder
from typelink.methods.base import Decision
from typelink.results.summary import Summary

DEFAULT_SHARE = 0.2


class Asker:
    """Takes `Reviser`'s `ask`, `ask_share`, `ask_model` and `ask_cache`.

    Each batch has its own budget, so no result depends on earlier calls or on other workers.
    """

    def __init__(
        self, judge: Judge | str, share: float | None, model: str | None, cache: StrPath | None
    ) -> None:
        self._share = DEFAULT_SHARE if share is None else share
        self._judge = Chat(str(judge), model) if is_url(judge) else OwnJudge(judge, model)
        kept = isinstance(judge, str) or cache  # an object has no name to keep its answers under
        self._answers = Answers(cache or data_folder() / "answers.sqlite") if kept else None

    def opinions(
        self, batch: Batch, decision: Decision, kb: KnowledgeBase | None
    ) -> tuple[dict[int, str], Summary]:
        """The judge's answers, for every mention of the doubtful entities; and what they cost."""
        entity = decision.entity
        assert entity is not None  # only the default method asks
        asked = doubtful(batch, decision, entity, self._share)
        questions = [question(batch, decision, at, kb) for at in asked]
        keys = [hashlib.sha256(ascii(q).encode()).digest() for q in self._judge.identify(questions)]
        answers = self._answers.get(keys) if self._answers and keys else {}
        new = {key: each for key, each in zip(keys, questions, strict=True) if key not in answers}
        tokens = self._ask(new, answers) if new else 0
        said = dict(zip(entity[asked].tolist(), map(answers.get, keys), strict=True))
        opinions = {at: link for at, own in enumerate(entity.tolist()) if (link := said.get(own))}
        unanswered = list(said.values()).count(None)
        return opinions, Summary(
            questions=len(keys), questions_sent=len(new), unanswered=unanswered, tokens=tokens
        )

    def _ask(self, new: dict[bytes, Question], answers: dict[bytes, str | None]) -> int:
        """Add to `answers`, keeping each as it comes, and return the tokens used."""
        judge, keys, failed = self._judge, list(new), threading.Event()

        def ask(group: list[bytes]) -> int:
            if failed.is_set():
                return 0
            try:
                said, tokens = judge.ask([new[key] for key in group])
                answers.update(fresh := dict(zip(group, said, strict=True)))
                if self._answers:
                    self._answers.put(fresh)
            except Exception:
                failed.set()
                raise
            bar.update(len(group))
            return tokens

        groups = [keys[first : first + judge.group] for first in range(0, len(keys), judge.group)]
        with tqdm(desc="questions", total=len(keys), delay=2, leave=False, disable=None) as bar:
            if judge.at_once == 1:
                return sum(map(ask, groups))
            # After a failure, `map` waits for the answers that are on their way; Ctrl-C does not.
            with ThreadPool(min(judge.at_once, len(groups))) as pool:
                return sum(pool.map(ask, groups, chunksize=1))
