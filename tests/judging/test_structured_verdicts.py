"""A server is asked to hold a judge to its form, and is no longer asked once it shows that it cannot."""

import pytest
from scripted import completion, failure, verdict

POINTS = [{"description": "Names the city", "examples": "The city is Rome."}]


def score(cli, server, answer, replies=("It is Paris.", "Paris, I think."), **spec):
    cli.write("replies.jsonl", [{"id": "c0", "response": text} for text in replies])
    cli.write("judge.yaml", {"judge": server.model("j", retries=1) | spec, "judge_refusals": False, "concurrency": 1})
    server.answer(evaluator=answer)
    cli("score", "replies.jsonl", "--cases", cli.cases(points=POINTS), "--config", "judge.yaml", "--out", "out")
    return cli.column("scores", "score")


def with_schema(server):
    return ["response_format" in request.body for request in server.seen("evaluator")]


def test_the_schema_is_sent_and_kept_through_a_passing_failure(cli, server):
    answers = iter([failure(503), verdict("Paris"), verdict("Paris")])
    assert score(cli, server, lambda request: next(answers), retries=2) == [1, 1]
    assert with_schema(server) == [True] * 3
    entries = server.seen("evaluator")[0].body["response_format"]["json_schema"]["schema"]["properties"]["points"]
    assert entries["minItems"] == entries["maxItems"] == len(POINTS)


@pytest.mark.parametrize(
    "fault",
    [
        failure(400, "Bad request"),
        failure(404, "No endpoints found that support response_format"),
        failure(500, "Failed to parse grammar"),
        failure(500, "Internal error"),
        completion("", "length", reasoning_content="Let me think"),
        completion(""),
        completion('{"points": \n\n\n', "length"),
    ],
)
def test_a_schema_that_is_rejected_or_fumbled_is_dropped_for_good(cli, server, fault):
    assert score(cli, server, lambda request: fault if "response_format" in request.body else verdict("Paris")) == [
        1,
        1,
    ]
    assert with_schema(server) in ([True, False, False], [True, True, False, False])  # both may have been under way
    assert cli.column("adaptations", "param") == ["response_format"]


def test_the_users_own_response_format_stands(cli, server):
    score(cli, server, verdict("Paris"), params={"response_format": None})
    assert with_schema(server) == [False, False]


def test_anthropic_is_sent_its_own_form(cli, server):
    assert score(cli, server, verdict("Paris"), model="anthropic/j") == [1, 1]
    form = server.seen("evaluator")[0].body["output_config"]["format"]
    assert (form["type"], set(form["schema"]["properties"]["points"])) == ("json_schema", {"type", "items"})


@pytest.mark.parametrize(("second", "result"), [(verdict("Paris"), 1), (verdict(None), 0), (verdict("Rome"), None)])
def test_a_judge_is_told_which_quote_the_reply_lacks(cli, server, second, result):
    def judge(request):
        is_told = 'The reply does not say "The city is Rome."' in request.prompt
        return second if is_told else verdict("The city is Rome.")

    assert score(cli, server, judge, ["It is Paris."]) == [result]
    assert all(with_schema(server))
    assert "Rome" not in str(cli.column("scores", "reason"))


def test_a_judge_that_keeps_quoting_an_example_is_asked_without_it(cli, server):
    def judge(request):
        return verdict("The city is Rome." if "Examples: " in request.prompt else "Paris")

    assert score(cli, server, judge, ["It is Paris."]) == [1]
    assert len(server.seen("evaluator")) == 3
