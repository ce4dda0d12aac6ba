"""What a model is asked to predict. Each task is a short TOML file."""

import fnmatch
import re
import tomllib
from collections.abc import Iterable
from functools import cache, cached_property
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from chronotale.core.errors import ChronotaleError
from chronotale.core.records import Code, EncounterKind

_SHIPPED = files("chronotale") / "assets" / "tasks"
_ALL_ONSETS, NEXT_VISIT = "onset", "next-visit"
_FAMILIES = {"ICD9CM": "ICD9", "ICD10CM": "ICD10"}


class Task(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    title: str
    outcome: Literal["onset", "readmission", "long_stay", "stay_death", "stay_diagnosis", "label"]
    horizons_days: tuple[Annotated[int, Field(gt=0, le=36525)], ...] = ()
    codes: dict[str, tuple[str, ...]] = {}  # for each system, the disease's codes as shell patterns
    # The outcomes of a stay are predicted this long after it begins, for those who are still in it.
    stay: EncounterKind = EncounterKind.INPATIENT
    after_hours: Annotated[float, Field(ge=0, le=8760)] = 0
    longer_than_days: Annotated[float, Field(gt=0, le=3650)] = 7

    @model_validator(mode="after")
    def _check(self) -> Self:
        if list(self.horizons_days) != sorted(set(self.horizons_days)):
            raise ValueError("horizons_days must rise")
        if (self.outcome in ("onset", "readmission")) != bool(self.horizons_days):
            raise ValueError("an onset or a readmission needs horizons_days, and no other outcome takes any")
        if (self.outcome in ("onset", "stay_diagnosis")) != any(self.codes.values()):
            raise ValueError(
                "an onset or a stay_diagnosis needs a [codes] table, and no other outcome takes one"
            )
        return self

    @property
    def is_of_a_stay(self) -> bool:
        return self.outcome in ("long_stay", "stay_death", "stay_diagnosis")

    @property
    def output_days(self) -> tuple[int, ...]:
        """The horizons that a model has outputs for. A task with no horizon is treated as having one day."""
        return self.horizons_days or (1,)

    @property
    def horizons(self) -> tuple[int | None, ...]:
        """The same, as they are shown to users."""
        return self.horizons_days or (None,)

    def is_disease(self, code: Code) -> bool:
        return bool(self._patterns.match(_spelled(code.system, code.code)))

    @cached_property
    def _patterns(self) -> re.Pattern[str]:
        spelled = (_spelled(system, code) for system, codes in self.codes.items() for code in codes)
        return re.compile("|".join(map(fnmatch.translate, spelled)) or "(?!)")


def shipped_tasks() -> dict[str, Task]:
    return {task.name: task for task in map(_read, sorted(_SHIPPED.iterdir(), key=str))}


def find_tasks(names: Iterable[str]) -> list[Task]:
    """Each name is a shipped task's, or `onset` for all the shipped diseases, or the path of a TOML file."""
    shipped = shipped_tasks()
    found: dict[str, Task] = {}
    for name in names:
        if name == _ALL_ONSETS:
            found |= {task.name: task for task in shipped.values() if task.outcome == "onset"}
        elif name in shipped:
            found[name] = shipped[name]
        elif name == NEXT_VISIT:
            raise ChronotaleError(
                f"{name} gives no risk. Score it alone: chronotale evaluate risk --task {name}"
            )
        elif name.lower().endswith(".toml"):
            task = _read(Path(name))
            if task.outcome == "label":
                raise ChronotaleError(f"{name}: labels are no task file. Give their table with --labels.")
            found[task.name] = task
        else:
            raise ChronotaleError(
                f"There is no task named {name}.\n"
                f"Choose from {', '.join([_ALL_ONSETS, *shipped])}, or name a .toml file."
            )
    return list(found.values())


def _read(file: Traversable) -> Task:
    try:
        settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        return Task.model_validate({"name": Path(file.name).stem} | settings)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
    except ValueError as error:
        cause = str(error)
    raise ChronotaleError(f"{file}: {cause}.\nA task is TOML in UTF-8; docs/risk.md has an example.")


@cache
def _spelled(system: str, code: str) -> str:
    """ICD-10-CM E11.9 and ICD10 E119 are one code."""
    system = system.upper().replace("-", "")
    return f"{_FAMILIES.get(system, system)}/{code.upper().replace('.', '')}"
