"""Credentials rest in the catalogue encrypted, under a key that is not in it or in its backups."""

import hmac
import os
from base64 import b64encode
from urllib.parse import quote

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ponder.auth.keys import service_token
from ponder.errors import FailedPrecondition
from ponder.settings import Settings
from ponder.telemetry.redaction import MASK
from ponder.v1.sources_pb2 import SourceCredentials
from ponder_retrieval.catalogue.sources import KeptSource

_NONCE_BYTES = 12


def sealed(settings: Settings, kept: KeptSource, credentials: SourceCredentials) -> bytes | None:
    if not credentials.ByteSize():
        return None
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + _cipher(settings).encrypt(nonce, credentials.SerializeToString(), _bond(kept))


def unsealed(settings: Settings, kept: KeptSource) -> SourceCredentials:
    if kept.sealed is None:
        return SourceCredentials()
    nonce, content = kept.sealed[:_NONCE_BYTES], kept.sealed[_NONCE_BYTES:]
    try:
        return SourceCredentials.FromString(_cipher(settings).decrypt(nonce, content, _bond(kept)))
    except InvalidTag:
        raise FailedPrecondition(
            "Its credentials were stored under another PONDER_SOURCE_KEY or service token. Put "
            "that back, or give them again."
        ) from None


def without(credentials: SourceCredentials, text: str) -> str:
    """A server's error may repeat what it was sent. A user with no password is a token."""
    secret = credentials.password or credentials.user
    login = b64encode(f"{credentials.user}:{credentials.password}".encode()).decode()
    for form in (login, secret, quote(secret, safe="")) if secret else ():
        text = text.replace(form, MASK)
    return text


def _cipher(settings: Settings) -> AESGCM:
    key = settings.ponder_source_key
    secret = key.get_secret_value() if key else service_token(settings)
    return AESGCM(hmac.digest(secret.encode(), b"credentials of sources", "sha256"))


def _bond(kept: KeptSource) -> bytes:
    """So that they open for no other organisation, and are sent to no other address."""
    return "\n".join([kept.organisation, kept.source.address, kept.source.endpoint]).encode()
