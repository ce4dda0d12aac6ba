"""A team's sign-in settings and roles, from one TOML file."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Self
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

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls.model_validate(tomllib.loads(file.read_text("utf-8-sig")))
        except ValidationError as error:  # its own words would quote the secrets
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        except ValueError as error:
            cause = str(error)
        raise ChronotaleError(f"{file}: {cause}.\ndocs/server.md has an example of a team file.")

    @property
    def host(self) -> str:
        return urlsplit(self.auth.redirect_uri).hostname or ""

    def member(self, claims: Mapping[str, object]) -> tuple[str, Role]:
        """Their highest role. An address that the provider has not verified has none."""
        email = str(claims.get("email") or "").lower()
        if "@" in email and str(claims.get("email_verified", True)).lower() == "true":
            names = {email, email[email.rindex("@") :]}
            for role in (Role.ADMIN, Role.ANNOTATOR, Role.VIEWER):
                if names.intersection(map(str.lower, getattr(self.roles, role.name.lower()))):
                    return email, role
        return email or "This account", Role.NONE
