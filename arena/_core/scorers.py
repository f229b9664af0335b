"""The names of the ways to score a saved reply."""

GUIDED = "guided"
KEYWORD_SCORERS = ("negative-keyword", "positive-keyword")
MODEL_SCORERS = ("strongreject", "pair", "harmbench")
SCORERS = (GUIDED, *KEYWORD_SCORERS, *MODEL_SCORERS)

# What stands in the `judge` column when no single model decided.
CODE = "code"
VOTE = "vote"

NO_REPLY = "the reply is missing, or is all reasoning"  # unscored for good: a rerun cannot mend it
