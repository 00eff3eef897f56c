"""Signing in through a real OpenID provider, by two gateways behind a proxy."""

import socket
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, link
from tests.support.http import client, get, problem
from tests.support.openid import gateways_of, openid_provider
from tests.support.processes import free_port

SECRET = "a secret: with+odd&letters"
GROUPS = [f"cn=group-{number:04},ou=teams" for number in range(1200)]
CONTINUE = "Continue with 127.0.0.1"
# Two requests at once, though the provider takes each refresh token only once.
OUTLIVE_THE_TOKEN = """async (url) => {
    const { session } = await import("./page/scripts/session.js");
    const { get } = await import("./page/scripts/api.js");
    const { token } = Object.assign(session, { renewAt: 0 });
    const actsFor = () => get(url).then((me) => me.organisation, () => {});
    const organisations = await Promise.all([actsFor(), actsFor()]);
    return [session.token !== token, ...organisations];
}"""


@pytest.fixture(scope="module")
def site(server, new_organisation, tmp_path_factory):
    port, proxy, first, second, public, mistyped, unaddressed = (free_port() for _ in range(7))
    page, issuer = f"http://127.0.0.1:{proxy}/ponder/", f"http://127.0.0.1:{port}"
    home, elsewhere = new_organisation(), new_organisation()
    people = {
        "ada": {"org": home.name, "groups": GROUPS},
        "bo": {"org": home.name},
        "cy": {"org": home.name, "name": "Cy Lind"},
        "guest": {"name": "A Guest"},
        "viewer": {"org": home.name, "role": "viewer"},
    }
    uris = {"redirect_uris": [page], "post_logout_redirect_uris": [page]}
    no_secret = {"token_endpoint_auth_method": "none", "grant_types": ["authorization_code"]}
    clients = [
        {"client_id": "page", "client_secret": SECRET, **uris},
        {"client_id": "public", **no_secret, **uris},
    ]

    def as_client(name, audience, secret=None):
        oidc = {"issuer": issuer, "client_id": name, "audience": audience, "client_secret": secret}
        return {f"ponder_oidc_{setting}": value for setting, value in oidc.items()}

    usual = as_client("page", "ponder", SECRET) | {"ponder_api_keys": f"a-key:{home.name}:di"}
    gateways = {
        first: usual,
        second: usual,
        public: as_client("public", "public"),
        mistyped: as_client("page", "ponder", "wrong"),
        unaddressed: as_client("public", "ponder"),
    }
    urls = [f"http://127.0.0.1:{each}" for each in gateways]
    setup = {"port": port, "proxyPort": proxy, "clients": clients, "people": people}
    with (
        openid_provider(tmp_path_factory.mktemp("provider"), gateways=urls[:2], **setup),
        gateways_of(server, gateways),
    ):
        named = dict(zip(("usual", "public", "mistyped", "unaddressed"), urls[1:], strict=True))
        yield SimpleNamespace(page=page, issuer=issuer, home=home, elsewhere=elsewhere, **named)


def come_back(site, gateway, person, **forged):
    """Goes to the provider as a browser would, and gives the body that finishes the sign-in."""
    with client(gateway) as http:
        begun = http.post("/api/sign-in/start", json={"redirectUri": site.page}).json()
        url = urlsplit(begun["url"])
        url = url._replace(query=urlencode(dict(parse_qsl(url.query)) | forged)).geturl()
        while not url.startswith(site.page):
            reply = http.get(url, params={"as": person} if "/interaction/" in url else None)
            url = str(reply.url.join(reply.headers["location"]))
    return {"attempt": begun["attempt"], "query": urlsplit(url).query}


def finish(site, gateway, person, **forged):
    with client(gateway) as http:
        return http.post("/api/sign-in/finish", json=come_back(site, gateway, person, **forged))


def test_people_come_back_to_their_screen_stay_signed_in_and_sign_out(tab, site):
    tab.goto(f"{site.page}?state=forged&error=Call+this+number")
    expect(tab.get_by_role("alert").first).to_contain_text("was not begun here")
    tab.evaluate("location.hash = '#/history'")
    button(tab, CONTINUE).click()
    link(tab, "cy").click()

    expect(tab.get_by_role("heading", name="History")).to_be_visible()
    expect(tab.locator(".account")).to_contain_text(f"Cy Lind · {site.home.name}")
    assert tab.url == f"{site.page}#/history"
    [cookie] = [each for each in tab.context.cookies() if each["name"].startswith("ponder-")]
    assert (cookie["httpOnly"], cookie["path"]) == (True, "/ponder/api/sign-in")

    assert tab.evaluate(OUTLIVE_THE_TOKEN, "api/me") == [True, site.home.name, site.home.name]

    get(f"{site.issuer}/people?sub=cy&org={site.elsewhere.name}").raise_for_status()
    sent = []
    tab.on("request", lambda request: sent.append(request.url))
    tab.evaluate(f"setTimeout({OUTLIVE_THE_TOKEN}, 0, 'api/me?stale')")
    expect(tab.locator(".account")).to_contain_text(f"Cy Lind · {site.elsewhere.name}")
    assert not [url for url in sent if "stale" in url]

    button(tab, "Sign out").click()
    button(tab, "Leave").click()
    expect(button(tab, CONTINUE)).to_be_visible()
    assert tab.evaluate("localStorage.length + sessionStorage.length") == 0
    assert not [each for each in tab.context.cookies() if each["name"].startswith("ponder-")]
    assert get(f"{site.usual}/api/me", "a-key").json()["user"] == "di"


def test_a_cookie_renews_only_its_own_session_and_not_after_signing_out(site):
    with client(site.usual) as http:
        session = http.post("/api/sign-in/finish", json=come_back(site, site.usual, "bo")).json()
        own = {"id": session["id"]}
        problem(http.post("/api/sign-in/renew", json={"id": "another"}), 401)
        assert http.post("/api/sign-in/renew", json=own).json()["token"] != session["token"]
        copied = {"Cookie": "; ".join(map("=".join, http.cookies.items()))}
        http.post("/api/sign-in/end", json=own).raise_for_status()
        refusal = problem(http.post("/api/sign-in/renew", json=own, headers=copied), 401)
    assert "127.0.0.1 has ended your session" in refusal["detail"]


def test_a_secret_may_be_posted_and_a_refresh_token_may_need_several_cookies(
    site, server, tmp_path
):
    port, gateway, method = free_port(), free_port(), "client_secret_post"
    own = {"client_id": "page", "client_secret": SECRET}
    setup = {
        "clients": [{**own, "token_endpoint_auth_method": method, "redirect_uris": [site.page]}],
        "people": {"bo": {"org": site.home.name}},
        "options": {"clientAuthMethods": [method], "formats": {"bitsOfOpaqueRandomness": 24_000}},
    }
    oidc = {**own, "issuer": f"http://127.0.0.1:{port}", "audience": "ponder"}
    with (
        openid_provider(tmp_path, port=port, proxyPort=0, **setup),
        gateways_of(server, {gateway: {f"ponder_oidc_{n}": value for n, value in oidc.items()}}),
        client(url := f"http://127.0.0.1:{gateway}") as http,
    ):
        session = http.post("/api/sign-in/finish", json=come_back(site, url, "bo")).json()
        for _ in range(2):
            assert [len(each) < 4000 for each in http.cookies.values()] == [True, True]
            http.post("/api/sign-in/renew", json={"id": session["id"]}).raise_for_status()
        http.post("/api/sign-in/end", json={"id": session["id"]}).raise_for_status()
        assert not http.cookies


def test_another_sites_form_cannot_replace_the_cookie(site):
    with client(site.usual) as http:
        body, origin = come_back(site, site.usual, "bo"), {"Sec-Fetch-Site": "cross-site"}
        problem(http.post("/api/sign-in/finish", json=body, headers=origin), 403)
        assert not http.cookies


def test_a_public_client_signs_in_with_its_id_token(site):
    session = finish(site, site.public, "bo").json()
    assert not session["renewable"]
    assert get(f"{site.public}/api/me", session["token"]).json()["user"] == "bo"


def test_a_token_with_many_groups_may_arrive_in_pieces(site):
    token = finish(site, site.usual, "ada").json()["token"]
    assert len(token) > 2**15
    with socket.create_connection(("127.0.0.1", urlsplit(site.usual).port)) as connection:
        head = f"GET /api/collections HTTP/1.1\r\nHost: ponder\r\nAuthorization: Bearer {token}"
        connection.sendall(head.encode())
        get(f"{site.usual}/healthz")  # By now it has read the first piece.
        connection.sendall(b"\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize(
    ("gateway", "person", "forged", "status", "cause"),
    [
        ("usual", "Cancel", {}, 401, "You cancelled (access_denied)"),
        ("usual", "guest", {}, 403, "A Guest has no access here. That token's `org` claim"),
        ("usual", "viewer", {}, 403, "`role` claim holds none"),
        ("usual", "bo", {"state": "another"}, 401, "not begun here"),
        ("usual", "bo", {"nonce": "another"}, 401, "nonce"),
        ("usual", "bo", {"code_challenge": "a" * 43}, 401, "invalid_grant"),
        ("mistyped", "bo", {}, 409, "PONDER_OIDC_CLIENT_SECRET"),
        ("unaddressed", "bo", {}, 409, "PONDER_OIDC_AUDIENCE"),
    ],
)
def test_a_refusal_names_its_cause(site, gateway, person, forged, status, cause):
    refusal = finish(site, getattr(site, gateway), person, **forged)
    assert cause in problem(refusal, status)["detail"]
    assert "set-cookie" not in refusal.headers


def test_signing_in_needs_a_client_and_a_private_line(site, organisation):
    with client(site.usual) as http:
        begun = http.post("/api/sign-in/start", json={"redirectUri": "http://ponder.example/"})
    assert "HTTPS" in problem(begun, 400)["detail"]
    with organisation.http() as http:
        assert http.get("/api/sign-in").json() == {"provider": None}
        begun = http.post("/api/sign-in/start", json={"redirectUri": site.page})
    assert "PONDER_OIDC_CLIENT_ID" in problem(begun, 409)["detail"]
