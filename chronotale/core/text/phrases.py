"""Lists of phrases, read from `assets/timeline`, and found in text by longest match."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, Generic, TypeVar

ASSETS = files("chronotale") / "assets" / "timeline"
WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[^\w\s]")
_CHOICE = re.compile(r"\(([^()]*)\)")

T = TypeVar("T")


@cache
def read_table(name: str) -> Mapping[str, Any]:
    return tomllib.loads((ASSETS / f"{name}.toml").read_text("utf-8"))


def plain(word: str) -> str:
    return "'" if word == "’" else word.lower()


def words_of(text: str) -> list[str]:
    return [plain(word) for word in WORD.findall(text)]


def expand(pattern: str, choices: Mapping[str, str]) -> set[str]:
    """All that a pattern stands for: "(was|) held" is "was held" and "held"."""
    waiting, phrases = {pattern.format_map({name: f"({text})" for name, text in choices.items()})}, set()
    while waiting:
        phrase = waiting.pop()
        if choice := _CHOICE.search(phrase):
            before, after = phrase[: choice.start()], phrase[choice.end() :]
            waiting.update(before + option + after for option in choice[1].split("|"))
        else:
            phrases.add(phrase)
    return phrases


@dataclass(slots=True)
class _Node(Generic[T]):
    following: dict[str, "_Node[T]"] = field(default_factory=dict)
    values: list[T] = field(default_factory=list)


class PhraseMatcher(Generic[T]):
    """Phrases with their values. Words in `passed_over` may stand inside a phrase."""

    def __init__(self, entries: Iterable[tuple[Sequence[str], T]], passed_over: Collection[str] = ()) -> None:
        self._root: _Node[T] = _Node()
        self._passed_over = frozenset(passed_over)
        for words, value in entries:
            node = self._root
            for word in words:
                node = node.following.get(word) or node.following.setdefault(word, _Node())
            if value not in node.values:
                node.values.append(value)

    def find(self, words: Sequence[str]) -> Iterator[tuple[int, int, list[T]]]:
        """The start, end and values of each phrase, from left to right, with no two overlapping."""
        free = 0
        for start, word in enumerate(words):
            if start < free or (node := self._root.following.get(word)) is None:
                continue
            end, values, passed = start + 1, node.values, 0
            for at in range(start + 1, len(words)):
                if following := node.following.get(words[at]):
                    node = following
                    if node.values:
                        end, values = at + 1, node.values
                elif words[at] in self._passed_over and passed < 2:
                    passed += 1
                else:
                    break
            if values:
                free = end
                yield start, end, values
