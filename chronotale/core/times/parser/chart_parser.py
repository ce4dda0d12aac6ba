"""A bottom-up chart parser. Rules build on each other's results, and no rule depends on their order."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple, TypeVar

from chronotale.core.mentions import Span
from chronotale.core.times.scate.periods import Word

# No phrase is longer. This bounds the work for each token, so time is linear in the text.
MAX_TOKENS = 24

Builder = TypeVar("Builder", bound=Callable[..., object])


class Token(NamedTuple):
    index_: int  # tokens join only if these are consecutive
    start: int
    end: int
    readings: Iterable[tuple[str, object]]  # a literal word with None, or a category with a value


class Match(NamedTuple):
    category: str
    start: int
    end: int
    value: Any


@dataclass(slots=True)
class _State:
    """A node in the trie of all patterns."""

    next: dict[str, "_State"] = field(default_factory=dict)
    rules: list[tuple[str, Callable[..., object] | str, tuple[int, ...]]] = field(default_factory=list)


class Grammar:
    """Rules, each a category, some patterns and a function.

    A pattern is a row of slots, such as `the? Day of|-? Month`. `|` separates choices and `?` makes a slot
    optional. Capitalised slots are categories, and are passed to the function, as None where absent. The rest
    are literal tokens. The function returns the value, or None to decline.
    """

    def __init__(self) -> None:
        self._root = _State()
        self.literals: set[str] = set()

    def rule(self, category: str, *patterns: str) -> Callable[[Builder], Builder]:
        def register(build: Builder) -> Builder:
            for pattern in patterns:
                self._add(category, pattern, build)
            return build

        return register

    def alias(self, category: str, *patterns: str) -> None:
        """Patterns whose value is that of their one category."""
        self.rule(category, *patterns)(lambda value: value)

    def word(self, category: str, tokens: Iterable[str], meaning: str) -> None:
        self._reach(tokens).rules.append((category, meaning, ()))

    def _add(self, category: str, pattern: str, build: Callable[..., object]) -> None:
        slots = pattern.split()
        choices = [[*slot.removesuffix("?").split("|"), *[""] * slot.endswith("?")] for slot in slots]
        for path in product(*choices):
            passed = [symbol for slot, symbol in zip(slots, path, strict=True) if slot[0].isupper()]
            absent = tuple(index for index, symbol in enumerate(passed) if not symbol)
            self._reach(filter(None, path)).rules.append((category, build, absent))

    def _reach(self, symbols: Iterable[str]) -> _State:
        state = self._root
        for symbol in symbols:
            state = state.next.setdefault(symbol, _State())
            if not symbol[0].isupper():
                self.literals.add(symbol)
        return state

    def matches(self, tokens: Iterable[Token], wanted: frozenset[str]) -> Iterator[Match]:
        """Every stretch of tokens that is of a wanted category."""
        # Patterns begun, by the token that they wait for: a state, a first token, its offset and values.
        begun: dict[int, list[tuple[_State, int, int, tuple[object, ...]]]] = {}
        root = self._root
        for index, token_start, end, readings in tokens:
            if index not in begun:
                begun.clear()
            begun.pop(index - MAX_TOKENS, None)
            waiting = begun[index + 1] = []
            agenda = [(symbol, index, token_start, value) for symbol, value in readings]
            seen = set()
            for symbol, first, start, value in agenda:  # which grows as rules fire
                if symbol in wanted:
                    yield Match(symbol, start, end, value)
                for state, left, offset, values in (*begun.get(first, ()), (root, first, start, ())):
                    reached = state.next.get(symbol)
                    if reached is None or index - left >= MAX_TOKENS:
                        continue
                    if value is not None:
                        values = (*values, value)
                    if reached.next:
                        waiting.append((reached, left, offset, values))
                    for category, build, absent in reached.rules:
                        if isinstance(build, str):
                            made: object = Word(Span(offset, end), build)
                        else:
                            arguments = list(values)
                            for position in absent:
                                arguments.insert(position, None)
                            made = build(*arguments)
                        if made is not None and (key := (category, left, type(made))) not in seen:
                            seen.add(key)
                            agenda.append((category, left, offset, made))
