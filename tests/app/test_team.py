"""Sign-in against a real OpenID provider on this machine."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from chronotale.app.team import Team
from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.db.audit import entries
from chronotale.db.store import Store
from tests.ports import free_port

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]  # one process builds the demo, once

TEAM = """
[auth]
redirect_uri = "http://127.0.0.1:{app}/oauth2callback"
cookie_secret = "{secret}"
client_id = "chronotale"
client_secret = "hush"
server_metadata_url = "http://127.0.0.1:{provider}/.well-known/openid-configuration"

[roles]
annotator = ["ann@example.org"]
viewer = ["@example.org"]
"""


@pytest.fixture
def provider(launch):
    port = free_port()
    command = [sys.executable, "-m", "oidc_provider_mock", "--host", "127.0.0.1", "--port", str(port)]
    launch(command, port, subprocess.DEVNULL)
    return port


def test_each_role_gets_what_it_may(new_page, serve, provider, demo_file, tmp_path):
    port, file = free_port(), tmp_path / "team.toml"
    file.write_text(TEAM.format(app=port, provider=provider, secret="s" * 40))
    address = serve(demo_file, "--team", str(file), port=port)

    def signed_in(email):
        page = new_page()
        page.route(lambda url: url.endswith(".css") and "127.0.0.1" not in url, lambda route: route.abort())
        page.goto(address + "?patient=1")
        page.get_by_role("button", name="Sign in").click()
        page.locator("input[name=sub]").fill(email)
        page.get_by_role("button", name="Authorize").click()
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        page.goto(address + "?patient=1")
        return page

    stranger = signed_in("eve@example.com")
    expect(stranger.get_by_text("has no role here")).to_be_visible()
    assert "Ada" not in stranger.content()
    viewer = signed_in("vic@example.org")
    viewer.locator("mark.time").first.click()
    expect(viewer.get_by_text("Read by")).to_be_visible()
    expect(viewer.get_by_role("button", name="Duration")).to_have_count(0)
    viewer.goto(address + "?page=load")
    expect(viewer.get_by_text("This needs the role admin")).to_be_visible()
    annotator = signed_in("ann@example.org")
    annotator.locator("mark.time").first.click()
    annotator.get_by_role("button", name="Duration").click()
    expect(annotator.locator(".history")).to_contain_text("ann@example.org")
    with Store.open(demo_file) as store:
        logged = {(entry.who, entry.action, entry.patient_id) for entry in entries(store)}
    assert logged == {
        ("vic@example.org", "viewed", "ada"),
        ("ann@example.org", "viewed", "ada"),
        ("ann@example.org", "changed", "ada"),
    }


def test_an_unverified_address_has_no_role_and_a_fault_shows_no_secret(tmp_path):
    (file := tmp_path / "team.toml").write_text(TEAM.format(app=1, provider=2, secret="s" * 40))
    team = Team.read(file)
    assert team.member({"email": "Ann@Example.org"}) == ("ann@example.org", Role.ANNOTATOR)
    assert team.member({"email": "ann@example.org", "email_verified": False})[1] is Role.NONE
    file.write_text(TEAM.format(app=1, provider=2, secret="too-short"))
    with pytest.raises(ChronotaleError, match="cookie_secret") as refusal:
        Team.read(file)
    assert "too-short" not in str(refusal.value)
