"""Optional TLS. It hides a call and proves the server; the token or key still proves the caller."""

import logging
import ssl
from pathlib import Path

import grpc

from ponder.errors import InvalidInput
from ponder.settings import Settings

logger = logging.getLogger(__name__)


def is_on(settings: Settings) -> bool:
    return bool(settings.ponder_grpc_tls_cert or settings.ponder_grpc_tls_ca)


def server_credentials(settings: Settings) -> grpc.ServerCredentials:
    """The files are read for each connection, so a renewed certificate needs no restart."""
    certificate, key = settings.ponder_grpc_tls_cert, settings.ponder_grpc_tls_key
    if not (certificate and key):
        raise InvalidInput(
            "PONDER_GRPC_TLS_CA turns TLS on, and this process serves gRPC. "
            "Set PONDER_GRPC_TLS_CERT and PONDER_GRPC_TLS_KEY too."
        )

    identity = _identity(certificate, key)

    def renewed() -> grpc.ServerCertificateConfiguration:
        nonlocal identity
        try:
            identity = _identity(certificate, key)
        except InvalidInput as error:
            logger.error("%s The last good certificate stays in use.", error)
        return identity

    return grpc.dynamic_ssl_server_credentials(identity, renewed)


def channel_credentials(settings: Settings) -> grpc.ChannelCredentials:
    authority = settings.ponder_grpc_tls_ca
    if authority is None:
        return grpc.ssl_channel_credentials()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(authority)
        return grpc.ssl_channel_credentials(authority.read_bytes())
    except OSError as error:
        raise InvalidInput(
            f"PONDER_GRPC_TLS_CA ({authority}) should hold PEM certificates: {error.strerror}."
        ) from None


def _identity(certificate: Path, key: Path) -> grpc.ServerCertificateConfiguration:
    try:
        # gRPC would only say that it cannot bind. Without a password, OpenSSL would ask for one.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
        pair = key.read_bytes(), certificate.read_bytes()
    except OSError as error:
        raise InvalidInput(
            f"PONDER_GRPC_TLS_CERT ({certificate}) and PONDER_GRPC_TLS_KEY should be the files of "
            f"a PEM certificate and its unencrypted key: {error.strerror}."
        ) from None
    return grpc.ssl_server_certificate_configuration([pair])
