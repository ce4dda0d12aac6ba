"""Words and numbers that look like times and are not. Importing a module adds its checks."""

from chronotale.core.times.parser.false_friends import lengths, names, numbers
from chronotale.core.times.parser.false_friends.base import is_false_friend

__all__ = ["is_false_friend", "lengths", "names", "numbers"]
