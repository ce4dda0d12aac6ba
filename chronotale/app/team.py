"""A team's sign-in settings and roles, from one TOML file."""

import tomllib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError


class SignIn(BaseModel):
    """As Streamlit reads them from the same file."""

    model_config = ConfigDict(extra="allow")

    redirect_uri: str = Field(pattern=r"^https?://.+/oauth2callback$")
    cookie_secret: str = Field(min_length=32, repr=False)
    client_id: str
    client_secret: str = Field(repr=False)
    server_metadata_url: str


class Roles(BaseModel):
    """E-mail addresses, or whole domains such as "@example.org"."""

    model_config = ConfigDict(extra="forbid")

    admin: list[str] = []
    annotator: list[str] = []
    viewer: list[str] = []


class Team(BaseModel):
    auth: SignIn
    roles: Roles

    @staticmethod
    def read(file: Path) -> "Team":
        try:
            return _parsed(file.read_bytes())
        except ValidationError as error:  # its own words would quote the secrets
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        except ValueError as error:
            cause = str(error)
        except OSError as error:
            cause = str(error.strerror)
        raise ChronotaleError(f"{file}: {cause}.\ndocs/server.md has an example of a team file.")

    @property
    def host(self) -> str:
        return urlsplit(self.auth.redirect_uri).hostname or ""

    def member(self, claims: Mapping[str, object]) -> tuple[str, Role]:
        """Their highest role. An address that the provider has not verified has none."""
        email = str(claims.get("email") or "").lower()
        if "@" in email and is_verified(claims):
            names = {email, email[email.rindex("@") :]}
            for role in (Role.ADMIN, Role.ANNOTATOR, Role.VIEWER):
                if names.intersection(map(str.lower, getattr(self.roles, role.name.lower()))):
                    return email, role
        return email or "This account", Role.NONE


def is_verified(claims: Mapping[str, object]) -> bool:
    """Some providers never say, and some say it in a string."""
    return str(claims.get("email_verified", True)).lower() == "true"


@lru_cache(maxsize=1)
def _parsed(content: bytes) -> Team:
    return Team.model_validate(tomllib.loads(content.decode("utf-8-sig")))
