"""An OpenID Connect provider on loopback: discovery, a key set, and tokens signed by its keys."""

import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

AUDIENCE = "ponder"
_NEW_KEY = {
    "RS": lambda: rsa.generate_private_key(65537, 2048),
    "PS": lambda: rsa.generate_private_key(65537, 2048),
    "ES": lambda: ec.generate_private_key(ec.SECP256R1()),
    "Ed": ed25519.Ed25519PrivateKey.generate,
}


class SigningKey:
    def __init__(self, algorithm="ES256"):
        self.algorithm, self.id = algorithm, uuid.uuid4().hex
        self.private = _NEW_KEY[algorithm[:2]]()

    def published(self):
        kind = jwt.get_algorithm_by_name(self.algorithm)
        return kind.to_jwk(self.private.public_key(), as_dict=True) | {"kid": self.id}


class Issuer:
    """`keys` are those that it publishes. Clear `answering` to make it hang."""

    def __init__(self):
        self.keys, self.requested, self.broken = [SigningKey()], [], False
        self.answering = threading.Event()
        self.answering.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.issuer = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.discovery = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def settings(self):
        return {"ponder_oidc_issuer": self.url, "ponder_oidc_audience": AUDIENCE}

    def claims(self, **chosen):
        """A claim that is given as None is left out."""
        usual = {"iss": self.url, "aud": AUDIENCE, "exp": time.time() + 3600}
        claims = usual | {"org": "acme", "sub": "ada"} | chosen
        return {name: value for name, value in claims.items() if value is not None}

    def token(self, key=None, **claims):
        key = key or self.keys[0]
        return jwt.encode(self.claims(**claims), key.private, key.algorithm, {"kid": key.id})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server.issuer
        issuer.requested.append(self.path)
        issuer.answering.wait()
        document = {
            "/.well-known/openid-configuration": issuer.discovery,
            "/keys": {"keys": [key.published() for key in issuer.keys]},
        }[self.path]
        body = b"<h1>Down for maintenance</h1>" if issuer.broken else json.dumps(document).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
