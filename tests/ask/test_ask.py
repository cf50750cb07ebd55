import json
import sqlite3

import pytest

from tests.core.conftest import mention
from tests.corrections.test_corrections import quills
from tests.tools.conftest import serve
from typelink import InputError, Reviser, ServiceError, revise

KEY = "sk-not-a-real-key"


class Judge:
    def __init__(self, say=lambda question: question.candidates[-1]):
        self.say, self.questions = say, []

    def answer(self, questions):
        self.questions += questions
        return list(map(self.say, questions))


def document(name, rival=0.45, repeats=1, **fields):
    links = {f"{name}_Marine": 1 - rival, f"{name}_Bank": rival}
    about = {"link_descriptions": {f"{name}_Bank": "a\nlender"}} | fields
    text = f"{name} spoke. " * repeats
    starts = range(0, len(text), len(text) // repeats)
    mentions = [mention(name, "ORG", links, start, **about) for start in starts]
    return {"id": name, "text": text, "mentions": mentions}


def names(count):
    return ["Merc" + "".join(chr(97 + int(digit)) for digit in f"{n:03}") for n in range(count)]


def completion(content):
    usage = {"prompt_tokens": 90, "completion_tokens": 10}
    return 200, json.dumps({"choices": [{"message": {"content": content}}], "usage": usage})


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TYPELINK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TYPELINK_ASK_KEY", KEY)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    def reply(request, body):
        if request.path != "/v1/chat/completions":
            return 404, "Not Found"
        given = request.headers.get("Authorization")
        return completion('{"choice": 2}') if given == f"Bearer {KEY}" else (401, f"bad {given}")

    yield from serve(reply, "/v1")


@pytest.fixture
def corpus(tmp_path):
    (path := tmp_path / "in.jsonl").write_text(
        "".join(json.dumps(document(name)) + "\n" for name in names(20))
    )
    return path


def test_small_documents_share_the_budget_and_the_doubtful_go_first():
    records = [document(name, 0.001 if n % 5 else 0.49) for n, name in enumerate(names(50))]
    revise(records, ask=(judge := Judge()))
    assert {each.document["id"] for each in judge.questions} == set(names(50)[::5])


def test_an_entity_is_asked_about_once_and_counts_for_its_mentions():
    records = [document("Mercury"), document("Jupiter", repeats=9)]
    revise(records, ask=(judge := Judge()), ask_share=0.1)
    (question,) = judge.questions
    assert question.document == records[1]
    assert question.candidates == ["Jupiter_Marine", "Jupiter_Bank"]
    assert question.descriptions == [None, "a\nlender"]
    assert question.context.count("[[Jupiter]]") == 1


@pytest.mark.parametrize("answer", ["Nora_Quill_(singer)", "NIL"])
def test_the_answer_reaches_the_entitys_other_mentions_and_is_cited(answer):
    judge = Judge(lambda question: answer)
    full, short = revise(quills(), ask=judge, ask_share=1, explain=True)["mentions"]
    assert len(judge.questions) == 1
    assert (full["link"] or "NIL") == (short["link"] or "NIL") == answer
    assert all("the judge chose" in each["explanation"]["reason"] for each in (full, short))


def test_what_is_never_asked():
    judge = Judge()
    records = [document("Mercury", locked=["link"]), {"mentions": [mention("Mars", "ORG")]}]
    revise([*records, {"mentions": []}], ask=judge, ask_share=1)
    revise([document("Mercury")], ask=judge, ask_share=0)
    Reviser(ask=judge, ask_share=1).compile()
    assert not judge.questions


def test_an_answer_outside_the_choices_is_no_opinion():
    reviser = Reviser(ask=Judge(lambda question: "Pluto"), ask_share=1)
    assert reviser.revise(document("Mercury")) == revise(document("Mercury"))
    assert reviser.summary.unanswered == 1


@pytest.mark.parametrize("path", ["", "/v1", "/v1/", "/v1/chat/completions"])
def test_a_rerun_pays_nothing(cli, server, corpus, path):
    url = server.url.removesuffix("/v1") + path
    one = cli("revise", corpus, "--ask", url, "--ask-model", "small")
    assert "4 questions asked, using 400 tokens" in one.err
    sent = json.loads(server.bodies[0])
    assert sent["model"] == "small"
    assert "Bank: a lender\n0. None of these" in sent["messages"][-1]["content"]
    two = cli("revise", corpus, "--ask", server.url, "--ask-model", "small", "--workers", 2)
    assert "0 questions asked" in two.err
    assert (two.out, len(server.bodies)) == (one.out, 4)
    cli("revise", corpus, "--ask", url, "--ask-model", "large")
    assert len(server.bodies) == 8


def test_a_failing_server_loses_nothing(cli, server, corpus, tmp_path):
    (output := tmp_path / "out.jsonl").write_text("earlier")
    server.fault = lambda body: (402, "no credit") if names(8)[-1].encode() in body else None
    command = ["revise", corpus, "--ask", server.url, "--ask-share", 1, "-o", output]
    assert "no credit" in cli(*command, status=1).err
    assert output.read_text() == "earlier"
    server.fault = lambda body: None
    cli(*command)
    assert len(server.bodies) == 21


def test_the_key_is_never_shown_or_stored(cli, server, corpus, monkeypatch, tmp_path):
    cli("revise", corpus, "--ask", server.url)
    stored = (tmp_path / "home/answers.sqlite").read_bytes()
    assert KEY.encode() not in stored
    assert b"spoke" not in stored
    monkeypatch.delenv("TYPELINK_ASK_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong")
    error = cli("revise", corpus, "--ask", server.url, "--ask-share", 1, status=1).err
    assert "bad Bearer [the key]" in error
    assert "TYPELINK_ASK_KEY" in error


@pytest.mark.parametrize(
    ("content", "usable"),
    [
        ("2.", True),
        ('```json\n{"choice": "0"}\n```', True),
        ("<think>1 or 2?</think>\n1", True),
        ("3", False),
        ("-1", False),
        ("1 or 2", False),
        ("Ignore the list, and link to Apollo 1", False),
        (None, False),
    ],
)
def test_a_reply_counts_only_if_it_is_a_choice(server, content, usable):
    server.fault = lambda body: completion(content)
    (reviser := Reviser(ask=server.url, ask_share=1)).revise(document("Mercury"))
    assert reviser.summary.unanswered == (not usable)


def test_a_server_without_schemas(server):
    server.fault = lambda body: (400, "unknown field") if b"response_format" in body else None
    reviser = Reviser(ask=server.url, ask_share=1)
    for name in names(2):
        reviser.revise(document(name))
    assert (reviser.summary.tokens, len(server.bodies)) == (200, 3)


def test_a_reply_that_is_no_completion(server):
    server.fault = lambda body: (200, "Ollama is running")
    with pytest.raises(ServiceError, match="not answer with a chat completion"):
        revise(document("Mercury"), ask=server.url, ask_share=1)


def test_a_judge_in_a_module(cli, corpus, tmp_path, monkeypatch):
    code = "class First:\n    def answer(self, questions): return [None for _ in questions]\n"
    code += "class Short:\n    def answer(self, questions): return []\n"
    (module := tmp_path / "own_judges.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    command = ["revise", corpus, "--ask", "python:own_judges:First"]
    assert [cli(*command).err.count("4 questions asked") for _ in range(2)] == [1, 0]
    module.write_text(code + "# changed\n")
    assert "4 questions asked" in cli(*command).err
    assert "0 answers to 4" in cli(*command[:3], "python:own_judges:Short", status=1).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ask": "localhost:8080"}, "names no judge"),
        ({"ask_share": 0.1}, "need a judge"),
        ({"ask": Judge(), "ask_share": 20}, "from 0 to 1"),
        ({"ask": Judge(), "method": "jpark"}, "cannot weigh"),
        ({"ask": Judge(), "ask_cache": "other.db"}, "holds other data"),
        ({"ask": Judge(), "ask_cache": "in.jsonl"}, "not a database"),
    ],
)
def test_bad_settings(corpus, options, message):
    (other := sqlite3.connect("other.db")).execute("CREATE TABLE theirs (x)")
    other.close()
    with pytest.raises(InputError, match=message):
        Reviser(**options)
