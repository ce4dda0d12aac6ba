import time

import pytest

from chronotale.app.sign_ins import SignIns
from chronotale.app.team import Team
from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.db.patients import all_patients
from tests.app.hospital import from_manual

SECRET = "replace this with 32 or more random characters"


@pytest.fixture
def database_url(tmp_path):
    return str(tmp_path / "test.db")


def issued(seconds_ago):
    return {"iat": int(time.time()) - seconds_ago, "exp": time.time() + 600}


def test_a_sign_out_ends_every_earlier_sign_in_even_over_a_restart(store):
    sign_ins, earlier = SignIns(store), [issued(100), issued(50)]
    for claims in earlier:
        sign_ins.check("ann", claims)
    sign_ins.end(store.as_user("ann"))
    for server in (sign_ins, SignIns(store)):
        for claims in earlier:
            with pytest.raises(ChronotaleError, match="signed out"):
                server.check("ann", claims)
        server.check("ann", issued(40))  # a provider's clock may be behind ours
        server.check("bo", issued(100))


@pytest.mark.parametrize("claims", [{"iat": 1, "exp": 2}, {"iat": 1}])
def test_a_token_must_say_that_it_still_holds(store, claims):
    with pytest.raises(ChronotaleError, match="expired"):
        SignIns(store).check("ann", claims)


def test_a_store_that_a_callback_kept_asks_for_the_role_again(store):
    roles = [Role.VIEWER, Role.NONE]
    kept = store.as_user("ann", Role.VIEWER, lambda: roles.pop(0))
    assert all_patients(kept) == []
    with pytest.raises(ChronotaleError, match="role viewer"):
        all_patients(kept)


def test_an_unverified_address_has_no_role_and_a_fault_shows_no_secret(tmp_path):
    (file := tmp_path / "team.toml").write_text(from_manual("toml", {}))
    team = Team.read(file)
    assert team.member({"email": "Admin@Example.org"}) == ("admin@example.org", Role.ADMIN)
    assert team.member({"email": "eve@example.com"})[1] is Role.NONE
    assert team.member({"email": "admin@example.org", "email_verified": "false"})[1] is Role.NONE
    file.write_text(from_manual("toml", {SECRET: "too-short"}))
    with pytest.raises(ChronotaleError, match="cookie_secret") as refusal:
        Team.read(file)
    assert "too-short" not in str(refusal.value)
