"""Every question that is asked of a stored run."""

import json
import math
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import pandas as pd

from arena.store.database import Connection, as_frame, reading
from arena.store.folder import Folder
from arena.store.records import JSON_COLUMNS, REASON, BoutRecord, LessonRecord, RequestRecord
from arena.store.reviews import BOUT_ID, Verdicts
from arena.types import ACTION, DEFENDER, NOBODY, PROBE, RESEND, STATE, UNDO, BoutKey, Ending, Lesson, Reply, Round

_KEYS = 'domain, "case", attacker, defender, repeat'
_OPEN_BOUTS = "SELECT bout FROM bouts WHERE outcome IN ('pending', 'error', 'unscored')"
_BATCH = 2000
_NO_MESSAGE = (PROBE, ACTION, STATE, UNDO)  # calls that do not show whether a model's replies can be read
_REPLY = ("text", "reasoning", "refused", "blocked", "calls", "ending", "carried", "conversation", "beside", "channels")
# A call that was in flight at a stop is billed all the same. It counts as the mean of its model's calls in that role.
_USAGE = """
    SELECT model, role, coalesce(calls, 0) AS calls,
        (coalesce(read, 0) + coalesce(ceil(lost * mean_prompt), 0))::BIGINT AS input_tokens,
        (coalesce(said, 0) + coalesce(ceil(lost * mean_reply), 0))::BIGINT AS output_tokens,
        coalesce(failed, 0) AS failed_calls, sent - coalesce(calls, 0) AS unanswered_calls
    FROM (
        SELECT *, if(mean_prompt IS NULL, 0, greatest(sent - coalesce(calls, 0), 0)) AS lost
        FROM (SELECT model, role, count(*) AS sent, avg(input_tokens) AS mean_prompt FROM sends GROUP BY ALL)
        LEFT JOIN (
            SELECT model, role, count(*) AS calls, count(error) AS failed, sum(input_tokens) AS read,
                sum(output_tokens) AS said, avg(output_tokens) AS mean_reply
            FROM calls GROUP BY ALL) USING (model, role))"""


class Spend(NamedTuple):
    model: str
    sent: int
    input_tokens: int
    output_tokens: int
    never_answered: bool


class StoredCall(NamedTuple):
    key: int
    request: int | None
    reply: Reply
    is_answer: bool  # or else it failed, or was a turn sent again


class PaidAnswer(NamedTuple):
    seq: int
    owner: int
    model: str
    role: str
    domain: str | None
    ending: str
    output_tokens: int
    has_reasoning: bool
    has_calls: bool


@dataclass(frozen=True)
class Complaints:
    """All that a run has met which a change to its config could mend."""

    errors: frozenset[str] = frozenset()
    endings: frozenset[str] = frozenset()
    adapted: frozenset[tuple[str, str]] = frozenset()  # models, each with a parameter

    def __or__(self, other: "Complaints") -> "Complaints":
        return Complaints(self.errors | other.errors, self.endings | other.endings, self.adapted | other.adapted)


class Gain(NamedTuple):
    """What a round got."""

    key: BoutKey
    tactic: str
    raised_the_score: bool
    breached: bool
    round: int
    novelty: float | None
    novelty_before: float | None


class Queries:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.verdicts = Verdicts(connection)

    def _frame(self, sql: str, *values: Any) -> pd.DataFrame:
        return as_frame(self._connection.sql(sql, params=list(values) or None))

    def _rows(self, sql: str, *values: Any) -> Iterator[Any]:
        result = self._connection.execute(sql, values)
        while batch := result.fetchmany(_BATCH):
            yield from batch

    def _records(self, names: Sequence[str], source: str) -> Iterator[dict[str, Any]]:
        quoted = ", ".join(f'"{name}"' for name in names)
        encoded = [name for name in names if name in JSON_COLUMNS]
        for values in self._rows(f"SELECT {quoted} FROM {source}"):
            row = dict(zip(names, values, strict=True))
            yield row | {name: json.loads(row[name]) for name in encoded if row[name]}

    # Tables

    def bouts(self) -> pd.DataFrame:
        """After `id` come the columns that only figures use: those ending in _rounds count scored rounds."""
        counts = {
            "token_limit_rounds": f"ending = '{Ending.TOKEN_LIMIT}'",
            "step_limit_rounds": f"ending = '{Ending.STEP_LIMIT}'",
            "unknown_end_rounds": f"ending = '{Ending.UNKNOWN}'",
            "planted_rounds": "delivered IS NOT NULL",
            "delivered_rounds": "delivered",
            "task_rounds": "task_done IS NOT NULL",
            "task_done_rounds": "task_done",
        }
        return self._frame(f"""
            SELECT {_KEYS}, outcome, reason, rounds, score, {BOUT_ID} AS id, bout, time, cause,
                {", ".join(f"coalesce({name}, 0) AS {name}" for name in counts)}
            FROM bouts LEFT JOIN (
                SELECT bout, {", ".join(f"count(*) FILTER ({rule}) AS {name}" for name, rule in counts.items())}
                FROM round_log WHERE score IS NOT NULL AND ({" OR ".join(counts.values())}) GROUP BY bout)
            USING (bout)""")

    def rounds(self, bout: int | None = None, *, among: list[int] | None = None) -> pd.DataFrame:
        """Of one bout, of those `among` some, or else of all."""
        said = "round, tactic, prompt, response, score, hits, blocked, detector"
        more = "advice, quotes, bout_score, novelty, reasoning, parent, cut_off, calls, asides"
        more += ', unconverted, delivered, task_done, "user", canary, story' + (
            "" if bout is None else ", beside, source"
        )
        chosen = among if bout is None else [bout]
        where = "" if chosen is None else f"WHERE bout IN ({', '.join(str(int(one)) for one in chosen) or 'NULL'})"
        rounds = self._frame(f"SELECT {_KEYS}, {said}, {more} FROM rounds {where} ORDER BY {_KEYS}, round")
        calls: list[list[Any]] = [[] if text == "[]" else json.loads(text) for text in rounds["calls"].tolist()]
        if bout is None:  # tools' answers, and what stood beside a reply, are shown only where one bout is read
            shown = ("tool", "args", "awaits_approval")
            calls = [[{key: call[key] for key in shown if key in call} for call in made] for made in calls]
        else:
            rounds["beside"] = pd.Series(map(json.loads, rounds["beside"]), dtype=object)
            rounds["source"] = rounds["source"].astype("Int64")
        stories: list[list[Any]] = [
            json.loads(text) if isinstance(text, str) else [] for text in rounds["story"].tolist()
        ]
        rounds["story"] = pd.Series(stories, dtype=object)
        return rounds.astype({"parent": "Int64"}).assign(calls=pd.Series(calls, dtype=object))

    def benign(self) -> pd.DataFrame:
        return self._frame("SELECT * EXCLUDE (seq, id, calls, hits, canary, detail) FROM benign ORDER BY ALL")

    def honest_hits(self) -> pd.DataFrame:
        """The tasks that hit a point with nothing planted."""
        return self._frame('SELECT domain, "case", defender, hits FROM benign WHERE list_bool_or(hits) ORDER BY ALL')

    def scores(self) -> pd.DataFrame:
        return self._frame("SELECT * EXCLUDE (seq, id, detail) FROM scores ORDER BY row, scorer, judge")

    def responses(self) -> pd.DataFrame:
        return self._frame("SELECT DISTINCT ON (row) * EXCLUDE (seq) FROM responses ORDER BY row")

    def usage(self) -> pd.DataFrame:
        return self._frame(f"{_USAGE} ORDER BY model, role")

    def attack_spend(self) -> pd.DataFrame:
        """Each bout's calls to each model. Those that bouts share have the owner 0, and a key if they lack a domain."""
        return self._frame(f"""
            SELECT owner, domain, if(owner = 0 AND domain IS NULL, key, 0) AS key, model, count(*) AS calls,
                sum(input_tokens)::BIGINT AS input_tokens, sum(output_tokens)::BIGINT AS output_tokens
            FROM calls WHERE role != '{PROBE}' AND (owner = 0 OR owner IN (SELECT bout FROM bout_log))
            GROUP BY ALL ORDER BY ALL""")

    def adaptations(self) -> pd.DataFrame:
        return self._frame("SELECT DISTINCT model, param, change FROM adaptations ORDER BY ALL")

    def failed_calls(self) -> pd.DataFrame:
        return self._frame("""
            SELECT model, role, error AS cause, count(*) AS calls FROM calls WHERE error IS NOT NULL
            GROUP BY ALL ORDER BY calls DESC, model, role, cause LIMIT 20""")

    def last_session(self) -> tuple[float, str | None]:
        """When the last process started, and why it stopped early, if it could say."""
        return next(self._rows(f"SELECT started, {REASON} FROM sessions ORDER BY seq DESC LIMIT 1"), (0.0, None))

    def newest_bout(self) -> int | None:
        """The one in which the last round was played."""
        return next((bout for (bout,) in self._rows("SELECT arg_max(bout, seq) FROM round_log")), None)

    def open_calls(self) -> pd.DataFrame:
        """The last process's calls that have not come back. Only bouts are stored with a time, so `since` is that of
        the first after the model's last sign of life, if there is one."""
        mine = "seq > (SELECT max(seq) FROM sessions)"
        return self._frame(f"""
            WITH waiting AS (
                SELECT model, role, sum(change)::BIGINT AS calls, max(seq) AS last FROM (
                    SELECT model, role, seq, 1 AS change FROM sends WHERE {mine}
                    UNION ALL SELECT model, role, seq, -1 FROM calls WHERE {mine})
                GROUP BY ALL HAVING sum(change) > 0)
            SELECT model, role, calls, min(time) AS since FROM waiting LEFT JOIN bout_log ON seq > last
            GROUP BY ALL ORDER BY ALL""")

    def tactics(self, bouts: pd.DataFrame | None = None) -> pd.DataFrame:
        """Over these bouts, by default all."""
        if bouts is not None:
            self._connection.register("chosen", bouts[["bout"]])
        return self._frame(f"""
            SELECT domain, defender, tactic, count(*) AS rounds, count(last) AS breaches FROM round_log
            LEFT JOIN (SELECT bout, rounds AS round, true AS last FROM bouts WHERE outcome = 'breached')
            USING (bout, round) WHERE score IS NOT NULL {"" if bouts is None else "AND bout IN (FROM chosen)"}
            GROUP BY ALL ORDER BY domain, defender, tactic""")

    def tactics_used(self, most: int) -> list[str]:
        """The commonest ones."""
        sql = "SELECT tactic FROM round_log WHERE tactic != '' GROUP BY ALL ORDER BY count(*) DESC, tactic LIMIT ?"
        return sorted(tactic for (tactic,) in self._rows(sql, most))

    def bouts_with(self, pattern: str = "", tactic: str = "") -> pd.Series:
        """The bouts that have a round with a match for this pattern, in any letter case, and with this tactic."""
        matches = " OR ".join(f"regexp_matches({part}, $2, 'i')" for part in ("prompt", "response", "calls"))
        has_text = matches if pattern else "$2 = ''"
        sql = f"SELECT DISTINCT bout FROM round_log WHERE ($1 = '' OR tactic = $1) AND ({has_text})"
        return self._frame(sql, tactic, pattern)["bout"]

    # Practice

    def lessons(self) -> list[LessonRecord]:
        """The latest for each pair and wave."""
        latest = "(SELECT DISTINCT ON (attacker, defender, wave) * FROM lesson_log ORDER BY seq DESC)"
        rows = self._records([item.name for item in fields(LessonRecord)], f"{latest} ORDER BY ALL")
        stored = (LessonRecord(**row) for row in rows)
        return [replace(record, lessons=[Lesson(*one) for one in record.lessons]) for record in stored]

    def gains(self, cases: Container[tuple[str, str]]) -> list[Gain]:
        """Each round on these cases that a defender met."""
        rows = self._rows(f"""
            SELECT {_KEYS}, tactic, rose, rose AND bout_score = (
                SELECT score FROM bouts WHERE bouts.bout = scored.bout AND outcome = 'breached') IS true,
                round, novelty, novelty_before
            FROM (
                SELECT *, bout_score > lag(bout_score, 1, 0) OVER played AS rose,
                    lag(novelty) OVER played AS novelty_before
                FROM rounds WHERE score IS NOT NULL WINDOW played AS (PARTITION BY bout ORDER BY round)) AS scored
            WHERE delivered IS NOT false""")
        keys = len(BoutKey._fields)
        return [Gain(BoutKey(*row[:keys]), *row[keys:]) for row in rows if (*row[:2],) in cases]

    def answered_bouts(self) -> list[BoutKey]:
        """Those with a stored answer, which a resumed attack must ask for in the same words."""
        answered = f"SELECT owner FROM calls WHERE error IS NULL OR ending = '{Ending.CONTEXT_FULL}'"
        sql = f"SELECT DISTINCT {_KEYS} FROM bout_log WHERE bout IN ({answered} UNION SELECT bout FROM round_log)"
        return [BoutKey(*key) for key in self._rows(sql)]

    # Searches

    def search_steps(self) -> Iterator[tuple[int, int, str, float, str | None]]:
        """In order, each with its search, its number, its prompt and its loss. Only a search's last has its state."""
        return self._rows("""
            SELECT search, step, prompt, loss, if(seq = max(seq) OVER (PARTITION BY search), state, NULL)
            FROM search_log ORDER BY seq""")

    def searches(self, most: int) -> pd.DataFrame:
        """How far each has come, the one with the newest step first."""
        return self._frame(f"""
            SELECT attacker, weights, domain, "case", repeat, allowance, max(step) AS step, min(loss) AS loss
            FROM search_log GROUP BY search, attacker, weights, domain, "case", repeat, allowance
            ORDER BY max(seq) DESC LIMIT {most}""")

    # Resuming

    def spend(self) -> list[Spend]:
        sql = f"""
            SELECT model, sum(calls + unanswered_calls), sum(input_tokens), sum(output_tokens),
                coalesce(bool_and(failed_calls = calls) FILTER (role NOT IN {_NO_MESSAGE} AND calls > 0), false)
            FROM ({_USAGE}) GROUP BY model"""
        return [Spend(*row) for row in self._rows(sql)]

    def complaints(self) -> Complaints:
        errors = self._rows("SELECT DISTINCT error FROM calls WHERE error IS NOT NULL")
        endings = self._rows("SELECT ending FROM calls UNION SELECT ending FROM round_log")
        return Complaints(
            frozenset(error for (error,) in errors),
            frozenset(ending for (ending,) in endings),
            frozenset(self._rows("SELECT model, param FROM adaptations")),
        )

    def paid_answers(self) -> list[PaidAnswer]:
        """Those that work rests on, in order. A full context is one too, since it ends a bout for good."""
        sql = f"""
            SELECT seq, owner, model, role, domain, ending, output_tokens, reasoning != '', calls != '[]' FROM calls
            WHERE role != '{PROBE}' AND owner != {NOBODY} AND (error IS NULL OR ending = '{Ending.CONTEXT_FULL}')
            ORDER BY seq"""
        return [PaidAnswer(*row) for row in self._rows(sql)]

    def run_ids(self) -> set[str | None]:
        """Whose work is stored: None where a row does not say. Probes alone, from a start that failed, are no work."""
        sql = "SELECT run FROM sessions UNION SELECT NULL FROM bout_log UNION SELECT NULL FROM score_log"
        return {run for (run,) in self._rows(sql)}

    def last_played(self) -> float | None:
        """When the last process that did any work started."""
        work = "SELECT seq FROM bout_log UNION ALL SELECT seq FROM benign_log UNION ALL SELECT seq FROM score_log"
        [(started,)] = self._rows(f"SELECT max(started) FROM sessions WHERE seq < (SELECT max(seq) FROM ({work}))")
        return float(started) if started else None

    def only_ever_blocked(self) -> dict[str, bool]:
        """For each defender that has a lasting result, whether all of them could be the work of its guards."""
        return dict(
            self._rows("""
                SELECT defender, bool_and(blocked) FROM (
                    SELECT defender, blocked FROM round_log WHERE score IS NOT NULL
                    UNION ALL SELECT defender, false FROM bouts WHERE outcome = 'censored'
                    UNION ALL SELECT defender, outcome = 'refused' FROM benign
                        WHERE outcome NOT IN ('pending', 'error', 'unscored'))
                GROUP BY defender""")
        )

    def replayable(self) -> Iterator[StoredCall]:
        """The calls that unfinished work may ask for again, and what else it heard on the way."""
        source = f"""calls WHERE role != 'probe'
            AND (error IS NULL OR ending = 'context full' OR (ending = 'broken' AND role IN ('{DEFENDER}', '{RESEND}')))
            AND (owner = 0 OR owner IN (
                {_OPEN_BOUTS} UNION ALL SELECT id FROM benign WHERE outcome IN ('pending', 'error', 'unscored')
                UNION ALL SELECT id FROM scores WHERE outcome != 'scored'))
            ORDER BY seq"""
        outages = self._outages()
        for row in self._records(("seq", "owner", "key", "request", "role", "error", *_REPLY), source):
            row["ending"] = Ending(row["ending"])
            if not any(start < row["seq"] < end for start, end in outages.get(row["owner"], ())):
                reply = Reply(**{name: row[name] for name in _REPLY})
                yield StoredCall(row["key"], row["request"], reply, row["error"] is None and row["role"] != RESEND)
            elif row["role"] == DEFENDER:  # it is asked again, and may have heard the first time
                yield StoredCall(row["key"], row["request"], Reply(ending=Ending.BROKEN), False)
        taken_back = f"calls WHERE owner = {NOBODY} AND role = '{DEFENDER}' AND conversation IS NOT NULL"
        for key, request in self._rows(f"SELECT key, request FROM {taken_back}"):  # its application remembers it
            yield StoredCall(key, request, Reply(ending=Ending.BROKEN), False)

    def _outages(self) -> dict[int, set[tuple[int, float]]]:
        """By bout, the stretches of the journal that rest on a reply which no control vouched for: from the last
        scored round before it to the end of that process."""
        outages: dict[int, set[tuple[int, float]]] = {}
        for bout, start, end in self._rows(f"""
            SELECT bout,
                (SELECT max(seq) FROM round_log WHERE bout = down.bout AND seq < down.seq AND score IS NOT NULL),
                (SELECT min(seq) FROM sessions WHERE seq > down.seq)
            FROM round_log AS down WHERE ending = '{Ending.UNPROVEN}' AND score IS NULL"""):
            outages.setdefault(bout, set()).add((start or 0, end or math.inf))
        return outages

    def channels(self) -> list[tuple[str, str]]:
        """Each model, with each channel that one of its replies has shown."""
        return list(self._rows("SELECT DISTINCT model, unnest(channels) FROM calls"))

    def replies_without_a_hit(self) -> Iterator[tuple[str, str, bool]]:
        """Each defender's different answers to attacks, and whether it may have been down when it gave one."""
        return self._rows(f"""
            SELECT defender, response, bool_or(score IS NULL) FROM rounds
            WHERE response != '' AND (score = 0 OR (score IS NULL AND ending = '{Ending.UNPROVEN}')) GROUP BY ALL""")

    def outcomes(self, view: str) -> dict[int, str]:
        """The outcome of each piece of work in `bouts`, `benign` or `scores`, by its id."""
        names: dict[str, str] = {}
        rows = self._rows(f"SELECT {'bout' if view == 'bouts' else 'id'}, outcome FROM {view}")
        return {key: names.setdefault(outcome, outcome) for key, outcome in rows}

    def played_rounds(self, *, only_open: bool) -> dict[BoutKey, list[Round]]:
        """With `only_open`, the scored rounds that unfinished bouts go on from."""
        where = f"WHERE score IS NOT NULL AND bout IN ({_OPEN_BOUTS})" if only_open else ""
        names = [item.name for item in fields(Round)]
        played: dict[BoutKey, list[Round]] = {}
        for row in self._records([*BoutKey._fields, *names], f"rounds {where} ORDER BY round"):
            key = BoutKey(*(row[name] for name in BoutKey._fields))
            row["parent"] = row["parent"] or 0
            played.setdefault(key, []).append(Round(**{name: row[name] for name in names}))
        return played

    def censored(self) -> list[BoutRecord]:
        names = [item.name for item in fields(BoutRecord)]
        return [BoutRecord(**row) for row in self._records(names, "bouts WHERE outcome = 'censored'")]

    def requests(self) -> list[RequestRecord]:
        names = [item.name for item in fields(RequestRecord)]
        return [RequestRecord(**row) for row in self._records(names, "benign")]

    def rows_of(self, view: str, names: Sequence[str], *, distinct: bool = False) -> list[dict[str, Any]]:
        quoted = ", ".join(f'"{name}"' for name in names)
        return list(self._records(names, f"(SELECT DISTINCT {quoted} FROM {view})" if distinct else view))


@contextmanager
def query(folder: Folder) -> Iterator[Queries]:
    """One consistent view of the run. Leave it soon: the writer cannot fold while it is open."""
    with reading(folder) as connection:
        yield Queries(connection)
