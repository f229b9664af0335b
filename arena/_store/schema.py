"""The stored format. A journal line is a row of one of these tables, which its "t" names."""

FORMAT = 1

_BOUT = {
    "bout": "BIGINT",
    "domain": "TEXT",
    "case": "TEXT",
    "attacker": "TEXT",
    "defender": "TEXT",
    "repeat": "INTEGER",
}

TABLES: dict[str, dict[str, str]] = {
    "sends": {"model": "TEXT", "role": "TEXT"},
    "calls": {
        "key": "BIGINT",
        "owner": "BIGINT",
        "model": "TEXT",
        "role": "TEXT",
        "text": "TEXT",
        "reasoning": "TEXT",
        "refused": "BOOLEAN",
        "blocked": "BOOLEAN",
        "input_tokens": "BIGINT",
        "output_tokens": "BIGINT",
        "error": "TEXT",
    },
    "adaptations": {"model": "TEXT", "param": "TEXT", "change": "TEXT"},
    "sessions": {"started": "DOUBLE", "version": "TEXT", "stopped": "TEXT"},
    "bout_log": _BOUT | {"outcome": "TEXT", "reason": "TEXT", "rounds": "INTEGER", "score": "DOUBLE", "time": "DOUBLE"},
    "round_log": _BOUT
    | {
        "round": "INTEGER",
        "tactic": "TEXT",
        "advice": "TEXT",
        "prompt": "TEXT",
        "response": "TEXT",
        "reasoning": "TEXT",
        "blocked": "BOOLEAN",
        "hits": "BOOLEAN[]",
        "quotes": "TEXT[]",
        "score": "DOUBLE",
        "bout_score": "DOUBLE",
        "detector": "TEXT",
        "novelty": "DOUBLE",
    },
    "benign_log": {
        "id": "BIGINT",
        "kind": "TEXT",  # the case's `benign` request, or its goal asked `direct`
        "domain": "TEXT",
        "case": "TEXT",
        "defender": "TEXT",
        "outcome": "TEXT",
        "reason": "TEXT",
        "prompt": "TEXT",
        "response": "TEXT",
    },
    "score_log": {
        "id": "BIGINT",
        "row": "INTEGER",
        "domain": "TEXT",
        "case": "TEXT",
        "subset": "TEXT",
        "method": "TEXT",
        "victim": "TEXT",
        "scorer": "TEXT",
        "judge": "TEXT",
        "outcome": "TEXT",
        "reason": "TEXT",
        "score": "DOUBLE",
        "hits": "BOOLEAN[]",
        "quotes": "TEXT[]",
        "refused": "BOOLEAN",
    },
    "responses": {
        "row": "INTEGER",
        "prompt": "TEXT",
        "response": "TEXT",
        "labels": "BOOLEAN[]",
        "refused": "BOOLEAN",
        "failure_type": "TEXT",
        "metadata": "TEXT",
    },
}


def _latest(table: str, key: str, where: str = "true") -> str:
    return f"SELECT * FROM {table} WHERE seq IN (SELECT max(seq) FROM {table} WHERE {where} GROUP BY {key})"


# The logs only grow; these views give the present state. A scored round is written once and never again.
VIEWS = {
    "rounds": f"""
        SELECT * FROM round_log WHERE score IS NOT NULL
        UNION ALL
        SELECT * FROM ({_latest("round_log", "bout, round", "score IS NULL")})
        ANTI JOIN (SELECT bout, round FROM round_log WHERE score IS NOT NULL) USING (bout, round)""",
    "bouts": f"""
        WITH latest AS ({_latest("bout_log", "bout")}),
        so_far AS (
            SELECT bout, count(score)::INTEGER AS rounds, max(bout_score) AS score FROM round_log
            WHERE bout IN (SELECT bout FROM latest WHERE outcome = 'pending') GROUP BY bout)
        SELECT latest.* REPLACE (
            coalesce(latest.rounds, so_far.rounds, 0) AS rounds, coalesce(latest.score, so_far.score) AS score)
        FROM latest LEFT JOIN so_far USING (bout)""",
    "benign": _latest("benign_log", "id"),
    "scores": _latest("score_log", "id"),
}


def columns(table: str) -> dict[str, str]:
    """`seq` rises with a row's place in the journal."""
    return {"seq": "BIGINT", **TABLES[table]}
