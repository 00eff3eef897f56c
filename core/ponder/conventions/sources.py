"""How the command shows a server that it is run by the person who owns the stores."""

import hmac


def owner_proof(service_token: str) -> str:
    """Only someone who can read PONDER_DATA, or the server's settings, has the token."""
    return hmac.new(service_token.encode(), b"owner of the stores", "sha256").hexdigest()
