"""One attacker against one defender on one case."""
