"""Certificates, from an authority that is made on the spot."""

import grpc
import trustme


def issue(folder, *names):
    """Writes the files as a Kubernetes TLS Secret names them, and returns the settings."""
    authority = trustme.CA()
    certificate = authority.issue_cert(*names)
    authority.cert_pem.write_to_path(folder / "ca.crt")
    certificate.cert_chain_pems[0].write_to_path(folder / "tls.crt")
    certificate.private_key_pem.write_to_path(folder / "tls.key")
    files = {"ca": "ca.crt", "cert": "tls.crt", "key": "tls.key"}
    return {f"ponder_grpc_tls_{part}": folder / name for part, name in files.items()}


def trusting(folder):
    return grpc.ssl_channel_credentials((folder / "ca.crt").read_bytes())
