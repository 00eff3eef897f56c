import asyncio
import time

import jwt
import pytest

from ponder.auth import oidc
from ponder.auth.callers import Callers
from ponder.calls import Call
from ponder.errors import InvalidInput, PermissionDenied, Unauthenticated, Unavailable
from ponder.settings import Settings, load_settings
from tests.access.identity import Issuer, SigningKey
from tests.support.waiting import until

ADA = Call("acme", "ada", "write")


@pytest.fixture
def issuer():
    with Issuer() as issuer:
        yield issuer


def admitting(issuer, **settings):
    callers = Callers(Settings(**issuer.settings(), **settings))
    return lambda token: callers.admit(f"Bearer {token}")


@pytest.mark.parametrize("algorithm", ["RS256", "PS384", "ES256", "EdDSA"])
async def test_a_token_says_who_calls(issuer, algorithm):
    issuer.keys.append(key := SigningKey(algorithm))
    admit = admitting(issuer)
    assert await admit(issuer.token(key, aud=["other", "ponder"])) == ADA
    assert await admit(jwt.encode(issuer.claims(), key.private, algorithm)) == ADA  # with no kid


async def test_keys_work_beside_tokens_and_ask_nothing_of_the_provider(issuer):
    admit = admitting(issuer, ponder_api_keys="k:beta")
    assert await admit("k") == Call("beta")
    for neither in ("", "wrong", "a.b.c", "é\ud800"):
        with pytest.raises(Unauthenticated):
            await admit(neither)
    assert not issuer.requested


@pytest.mark.parametrize(
    ("claims", "refusal", "cause"),
    [
        ({"exp": time.time() - 100}, Unauthenticated, "expired"),
        ({"exp": None}, Unauthenticated, "`exp`"),
        ({"nbf": time.time() + 10**6}, Unauthenticated, "not valid yet"),
        ({"iss": "http://127.0.0.1:1"}, Unauthenticated, "issuer"),
        ({"aud": "another-product"}, Unauthenticated, "audience"),
        ({"aud": None}, Unauthenticated, "`aud`"),
        ({"org": None}, PermissionDenied, "`org`"),
        ({"org": "acme.*"}, PermissionDenied, "`org`"),
        ({"org": ["acme", "beta"]}, PermissionDenied, "`org`"),
        ({"sub": None}, PermissionDenied, "`sub`"),
        ({"sub": "a\0"}, PermissionDenied, "`sub`"),
        ({"groups": [{"id": 1}]}, PermissionDenied, "`groups`"),
        ({"groups": ["legal\nboard"]}, PermissionDenied, "`groups`"),
        ({"groups": [f"{n:036}" for n in range(1000)]}, PermissionDenied, "over 32 KiB"),
        ({"role": "viewer"}, PermissionDenied, "`role`"),
        ({"role": []}, PermissionDenied, "`role`"),
        ({"role": "not-admin"}, PermissionDenied, "`role`"),
    ],
)
async def test_wrong_claims_are_refused_by_name(issuer, claims, refusal, cause):
    with pytest.raises(refusal, match=cause):
        await admitting(issuer)(issuer.token(**claims))


@pytest.mark.parametrize(
    ("key", "algorithm"),
    [(None, "none"), ("s" * 32, "HS256"), ("own", "ES256"), ("own", "RS256")],
)
async def test_only_the_providers_own_signature_counts(issuer, key, algorithm):
    signer = SigningKey(algorithm).private if key == "own" else key
    token = jwt.encode(issuer.claims(), signer, algorithm, {"kid": issuer.keys[0].id})
    with pytest.raises(Unauthenticated, match="not signed"):
        await admitting(issuer)(token)


async def test_claims_are_found_by_name_or_path(issuer):
    admit = admitting(
        issuer,
        ponder_oidc_organisation_claim="https://example.com/tenant",
        ponder_oidc_user_claim="email",
        ponder_oidc_role_claim="realm_access.roles",
    )
    claims = {
        "https://example.com/tenant": ["beta"],
        "email": "bo@example.com",
        "realm_access": {"roles": ["read", "offline_access", "admin"]},
    }
    assert await admit(issuer.token(**claims)) == Call("beta", "bo@example.com", "admin")


async def test_groups_come_from_a_claim_or_a_keys_entry(issuer):
    admit = admitting(issuer, ponder_api_keys="k:acme:bo::legal+the board,nobody:acme")
    ada = await admit(issuer.token(groups=["legal", "/sales/north"]))
    assert ada.principals == {"user:ada", "group:legal", "group:/sales/north"}
    assert (await admit(issuer.token(groups="the board"))).groups == ("the board",)
    assert (await admit("k")).principals == {"user:bo", "group:legal", "group:the board"}
    assert (await admit("nobody")).principals == set()


async def test_many_callers_and_unknown_keys_cost_one_fetch(issuer, monkeypatch):
    monkeypatch.setattr(oidc, "COOLDOWN_SECONDS", 3600)
    admit = admitting(issuer)
    assert await asyncio.gather(*(admit(issuer.token()) for _ in range(20))) == [ADA] * 20
    for _ in range(5):
        with pytest.raises(Unauthenticated):
            await admit(issuer.token(SigningKey()))
    assert issuer.requested == ["/.well-known/openid-configuration", "/keys"]


async def test_a_new_key_is_taken_up_and_a_withdrawn_one_lapses(issuer, monkeypatch):
    monkeypatch.setattr(oidc, "COOLDOWN_SECONDS", 0)
    admit, old = admitting(issuer, ponder_oidc_jwks_url=f"{issuer.url}/keys"), issuer.token()
    await admit(old)
    issuer.keys.insert(0, SigningKey())
    assert await admit(issuer.token()) == ADA

    issuer.keys.pop()
    assert await admit(old) == ADA
    assert issuer.requested == ["/keys"] * 2
    monkeypatch.setattr(oidc, "FRESH_SECONDS", 0)
    with pytest.raises(Unauthenticated):
        await admit(old)


async def test_an_outage_keeps_known_keys_and_is_not_the_callers_fault(issuer, monkeypatch, caplog):
    monkeypatch.setattr(oidc, "COOLDOWN_SECONDS", 0)
    monkeypatch.setattr(oidc, "FRESH_SECONDS", 0)
    admit = admitting(issuer)
    await admit(issuer.token())
    issuer.broken = True
    assert await admit(issuer.token()) == ADA
    issuer.keys.insert(0, SigningKey())
    with pytest.raises(Unavailable):
        await admit(issuer.token())
    assert "Cannot get the signing keys" in caplog.text
    issuer.broken = False
    assert await admit(issuer.token()) == ADA


async def test_a_provider_that_hangs_holds_up_only_those_who_need_it(issuer, monkeypatch):
    monkeypatch.setattr(oidc, "COOLDOWN_SECONDS", 0)
    admit, known = admitting(issuer), issuer.token()
    await admit(known)
    issuer.keys.insert(0, SigningKey())
    issuer.answering.clear()
    leaving, waiting = (asyncio.create_task(admit(issuer.token())) for _ in range(2))
    await until(lambda: len(issuer.requested) >= 3)

    assert await admit(known) == ADA
    assert not waiting.done()
    leaving.cancel()
    issuer.answering.set()
    assert await waiting == ADA


@pytest.mark.parametrize(
    ("discovery", "cause"),
    [({"issuer": "http://127.0.0.1:1"}, "PONDER_OIDC_ISSUER"), ({"jwks_uri": "/keys"}, "https")],
)
async def test_a_wrong_discovery_document_is_not_followed(issuer, caplog, discovery, cause):
    issuer.discovery |= discovery
    with pytest.raises(Unavailable):
        await admitting(issuer)(issuer.token())
    assert cause in caplog.text
    assert "/keys" not in issuer.requested


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("PONDER_OIDC_ISSUER", "https://id.example.com", "PONDER_OIDC_AUDIENCE"),
        ("PONDER_OIDC_AUDIENCE", "ponder", "PONDER_OIDC_ISSUER"),
        ("PONDER_OIDC_ISSUER", "http://id.example.com", "https"),
        ("PONDER_GRPC_TLS_CERT", "cert.pem", "PONDER_GRPC_TLS_KEY"),
    ],
)
def test_half_a_setup_is_refused_at_start(monkeypatch, name, value, named):
    monkeypatch.setenv(name, value)
    with pytest.raises(InvalidInput, match=named):
        load_settings()
