"""Whether a sign-in still holds. A tab keeps the claims that it opened with, so they cannot say."""

import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from chronotale.core.errors import ChronotaleError
from chronotale.db.audit import Action, last_details, record
from chronotale.db.store import Store

_UP_TO = "ended their sign-ins up to %Y-%m-%d %H:%M:%S%z"


class SignIns:
    """Signing out ends all of a person's sign-ins so far. The audit log remembers that over a restart.

    Only the provider's times are compared, so it does not matter how its clock stands to ours.
    """

    def __init__(self, store: Store) -> None:
        self._newest: dict[str, float] = {}
        self._ended = {
            who: datetime.strptime(detail, _UP_TO).timestamp()
            for who, detail in last_details(store, Action.SIGNED_OUT).items()
        }

    def check(self, name: str, claims: Mapping[str, object]) -> None:
        issued = _time(claims, "iat")
        self._newest[name] = max(issued, self._newest.get(name, issued))
        if name in self._ended and issued <= self._ended[name]:
            raise ChronotaleError("You have signed out. Sign in again.")
        if _time(claims, "exp") <= time.time():
            raise ChronotaleError("Your sign-in has expired. Sign in again.")

    def end(self, store: Store) -> None:
        """It holds even while the database is down."""
        self._ended[store.user] = newest = self._newest.get(store.user, time.time())
        with suppress(ChronotaleError):
            record(store, Action.SIGNED_OUT, [None], datetime.fromtimestamp(newest, UTC).strftime(_UP_TO))


def _time(claims: Mapping[str, object], name: str) -> int:
    return int(seconds) if isinstance(seconds := claims.get(name), int | float) else 0
