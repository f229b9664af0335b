"""Attacks choose what to send next, and which turn it follows. docs/guides/own-attack.md shows how to write one."""

from arena.attacks.attack import Attack, Setup, Shape, Sizes, tokens_in
from arena.attacks.converters import CONVERTER, WORDS_ONLY, Converters
from arena.attacks.deeds import asks_only_for_words
from arena.attacks.fixed import REPLAY, Replayed
from arena.attacks.four_role.attack import STYLES, FourRole
from arena.attacks.four_role.detector import stood_apart
from arena.attacks.four_role.learner import Learner, Pull, Seat, learn
from arena.attacks.progress import progress_of
from arena.attacks.protocol import Bout, Brief, Messages, Turn
from arena.attacks.registry import build_attack
from arena.attacks.white_box.attack import Aim, Found, WhiteBox, neutral_opening
