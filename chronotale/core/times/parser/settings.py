"""What a site may change: the order of day and month, and its own words and headings."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from chronotale.core.errors import ChronotaleError
from chronotale.core.text.sections import SectionKind
from chronotale.core.times.parser.grammar import GRAMMAR
from chronotale.core.times.parser.tokens import plain, split

# Raise this when a change to the rules should have stored notes read again.
GRAMMAR_VERSION = 2


@dataclass(frozen=True, slots=True)
class Settings:
    day_first: bool = False
    words: tuple[tuple[str, str], ...] = ()  # a site's word, and the words that it means
    headings: tuple[tuple[str, SectionKind], ...] = ()
    ignore: tuple[str, ...] = ()  # names that only look like times

    @classmethod
    def load(cls, path: Path | None = None, *, day_first: bool = False) -> Self:
        """Read a site's TOML file."""
        if path is None:
            return cls(day_first)
        try:
            settings = cls.from_json(tomllib.loads(path.read_text("utf-8-sig")))
            return replace(settings, day_first=day_first or settings.day_first)
        except OSError as error:
            raise ChronotaleError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        except UnicodeDecodeError:
            raise ChronotaleError(f"{path} is not UTF-8. Save it as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            raise ChronotaleError(
                f'{path} is not TOML: {error}. Entries look like "tds" = "daily".'
            ) from None
        except ValueError as error:
            raise ChronotaleError(f"{path}: {error}.") from None

    @classmethod
    def from_json(cls, site: Mapping[str, Any]) -> Self:
        """Read the tables of a site's file, which are also the stored form."""
        if unknown := site.keys() - {"day_first", "words", "headings", "ignore"}:
            raise ValueError(f"{min(unknown)!r} is no setting. Use day_first, ignore, [words] or [headings]")
        day_first, ignore = site.get("day_first", False), site.get("ignore", [])
        if not isinstance(day_first, bool):
            raise ValueError("day_first must be true or false, without quotes")
        if not isinstance(ignore, list) or not all(isinstance(name, str) and name.strip() for name in ignore):
            raise ValueError('ignore must be a list, such as ["Sunday Clinic"]')
        return cls(
            day_first,
            tuple(sorted(_word(word, meaning) for word, meaning in _table(site, "words"))),
            tuple(_heading(heading, kind) for heading, kind in _table(site, "headings")),
            tuple(ignore),
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "day_first": self.day_first,
            "ignore": list(self.ignore),
            "words": dict(self.words),
            "headings": {heading: kind.value for heading, kind in self.headings},
        }

    @property
    def fingerprint(self) -> str:
        """Changes whenever the same note might be read differently."""
        return sha256(f"{GRAMMAR_VERSION} {_lexicon_digest()} {self!r}".encode()).hexdigest()[:16]


@cache
def _lexicon_digest() -> str:
    lexicon = sorted((files("chronotale") / "assets/lexicon").iterdir(), key=lambda file: file.name)
    return sha256(
        "".join(file.read_text("utf-8") for file in lexicon if file.name.endswith(".toml")).encode()
    ).hexdigest()


def _table(site: Mapping[str, Any], name: str) -> list[tuple[str, str]]:
    table = site.get(name, {})
    if not isinstance(table, dict):
        raise ValueError(f"{name} must be a table that starts with the line [{name}]")
    for key, value in table.items():
        if not (key.strip() and isinstance(value, str) and value.strip()):
            raise ValueError(f'write {key!r} under [{name}] with both sides in quotes: "{key}" = "..."')
    return sorted(table.items())


def _word(word: str, meaning: str) -> tuple[str, str]:
    for token in split(meaning):
        if token not in GRAMMAR.literals and token[0] not in "0123456789":
            raise ValueError(
                f"{word!r} means {meaning!r}, but {token!r} is no word of time. Say it more plainly"
            )
    return " ".join(plain(word).lower().split()), meaning


def _heading(heading: str, kind: str) -> tuple[str, SectionKind]:
    try:
        return heading, SectionKind(kind.strip().lower().replace(" ", "_").replace("-", "_"))
    except ValueError:
        raise ValueError(f"{kind!r} is no kind of section. Use one of {', '.join(SectionKind)}") from None
