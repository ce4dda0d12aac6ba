"""Rejects words and numbers that look like times and are not, such as "may" or "pain 5/10".

A parsed phrase and its context go in, and `is_false_friend` says whether to drop it. Importing a module adds
its checks. Read `base.py` first.
"""

from chronotale.core.times.parser.false_friends import lengths, names, numbers, ordinals
from chronotale.core.times.parser.false_friends.base import is_false_friend

__all__ = ["is_false_friend", "lengths", "names", "numbers", "ordinals"]
