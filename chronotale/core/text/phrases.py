"""Lists of phrases, read from `assets/timeline`, and found in text by longest match."""

import hashlib
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, Generic, TypeVar

ASSETS = files("chronotale") / "assets" / "timeline"
WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[^\w\s]")
_CHOICE = re.compile(r"\(([^()]*)\)")
_MOST_PASSED_OVER = 2  # words in one phrase
_BRACKETS = str.maketrans("[]", "()")  # round ones mark a choice

T = TypeVar("T")
Phrase = Sequence["str | tuple[Phrase, ...]"]  # words, and choices among phrases


@cache
def read_table(name: str) -> Mapping[str, Any]:
    return tomllib.loads((ASSETS / f"{name}.toml").read_text("utf-8"))


@cache
def fingerprint() -> str:
    """Changes whenever one of the lists does."""
    names = sorted(file.name for file in ASSETS.iterdir() if file.name.endswith(".toml"))
    return hashlib.blake2s(
        b"".join((ASSETS / name).read_bytes() for name in names), digest_size=6
    ).hexdigest()


def plain(word: str) -> str:
    return "'" if word == "’" else word.lower()


def words_of(text: str) -> list[str]:
    return [plain(word) for word in WORD.findall(text)]


def _with_choices(pattern: str, choices: Mapping[str, str]) -> str:
    return pattern.format_map({name: f"({text})" for name, text in choices.items()})


def expand(pattern: str, choices: Mapping[str, str]) -> set[str]:
    """All that a pattern stands for: "(was|) held" is "was held" and "held"."""
    waiting, phrases = {_with_choices(pattern, choices)}, set()
    while waiting:
        phrase = waiting.pop()
        if choice := _CHOICE.search(phrase):
            before, after = phrase[: choice.start()], phrase[choice.end() :]
            waiting.update(before + option + after for option in choice[1].split("|"))
        else:
            phrases.add(phrase)
    return phrases


def compiled(pattern: str, choices: Mapping[str, str]) -> Phrase:
    """A pattern with its choices kept whole, for one that stands for too many phrases to list."""
    text = _with_choices(pattern, choices)
    # Each open choice holds its options so far, and each option its parts.
    open_choices: list[list[list[str | tuple[Phrase, ...]]]] = [[[]]]
    for piece in re.split(r"([()|])", text):
        if piece == "(":
            open_choices.append([[]])
        elif piece == "|":
            open_choices[-1].append([])
        elif piece == ")":
            options = tuple(map(tuple, open_choices.pop()))
            open_choices[-1][-1].append(options)
        else:
            open_choices[-1][-1] += words_of(piece.translate(_BRACKETS))
    return tuple(open_choices[0][0])


class _Node(Generic[T]):
    """A node of a trie that grows only where a text leads. It holds the rest of each phrase that fits."""

    def __init__(self, rests: Iterable[tuple[Phrase, T]]) -> None:
        self.values: list[T] = []
        self.rests: dict[str, list[tuple[Phrase, T]]] = {}
        self._following: dict[str, _Node[T]] = {}
        for phrase, value in rests:
            self._add(phrase, value)

    def _add(self, phrase: Phrase, value: T) -> None:
        if not phrase:
            self.values += [value] * (value not in self.values)
        elif isinstance(phrase[0], str):
            self.rests.setdefault(phrase[0], []).append((phrase[1:], value))
        else:
            for option in phrase[0]:
                self._add((*option, *phrase[1:]), value)

    def after(self, word: str) -> "_Node[T]":
        if word not in self._following:
            self._following[word] = _Node(self.rests[word])
        return self._following[word]


class PhraseMatcher(Generic[T]):
    """Phrases with their values. Words in `passed_over` may stand inside a phrase."""

    def __init__(self, entries: Iterable[tuple[Phrase, T]], passed_over: Collection[str] = ()) -> None:
        self._root = _Node(entries)
        self._passed_over = frozenset(passed_over)

    def find(self, words: Sequence[str]) -> Iterator[tuple[int, int, list[T]]]:
        """The start, end and values of each phrase, from left to right, with no two overlapping."""
        free, first_words = 0, self._root.rests
        for start, word in enumerate(words):
            if word not in first_words or start < free:
                continue
            end, values = self._longest(self._root.after(word), words, start + 1, _MOST_PASSED_OVER)
            if values:
                free = end
                yield start, end, values

    def _longest(self, node: _Node[T], words: Sequence[str], at: int, spare: int) -> tuple[int, list[T]]:
        """A word that one phrase passes over may be part of another, as "yet" is, so both ways are tried."""
        found = [(at, node.values)]
        for following in range(at, min(at + spare + 1, len(words))):
            word = words[following]
            if word in node.rests:
                found.append(self._longest(node.after(word), words, following + 1, spare - (following - at)))
            if word not in self._passed_over:
                break
        return max(found, key=lambda each: each[0] if each[1] else -1)
