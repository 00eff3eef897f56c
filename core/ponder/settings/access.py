"""The settings that say who may call, how often, and what they may reach."""

from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from ponder.settings.checks import (
    AbsolutePath,
    HttpUrl,
    Token,
    TrustedUrl,
    folders,
    hosts,
    only_with,
    origins,
    together_with,
)
from ponder.settings.group import Group

_ClientSecret = Annotated[SecretStr | None, only_with("ponder_oidc_client_id")]
_TlsKey = Annotated[AbsolutePath | None, together_with("ponder_grpc_tls_cert")]


class Access(Group):
    """With neither keys nor an issuer, there is one organisation, `default`, and every caller is
    its admin. Ponder then listens only on loopback, and refuses any other `Host`.
    """

    ponder_api_keys: SecretStr | None = None
    """The server's keys, each as `KEY:ORG[:USER[:ROLE[:GROUP+GROUP]]]`, with commas between. An
    organisation's name has 1-64 letters, digits, `_` or `-`."""
    ponder_api_keys_file: AbsolutePath | None = None
    """A UTF-8 file of more such keys, one a line. Lines that start with `#` are comments. It is
    read twice a second, through any symlink. If it goes missing, is emptied or has a wrong entry,
    the last good keys stay and the log says why; at start, Ponder refuses to run."""
    ponder_url: HttpUrl | None = Field(default=None, repr=False)
    """The gateway that commands and the Python client use."""
    ponder_api_key: Token | None = None
    """The key that they send it."""
    ponder_cors_origins: Annotated[str, AfterValidator(origins)] = ""
    """The other origins whose pages may call the gateway, with commas between."""
    ponder_service_token: Token | None = None
    """The secret that Ponder's services show each other. It may act for any organisation. Unset,
    one is made in `PONDER_DATA/service-token`. Change it in every process at once. That ends the
    tokens of runs, recordings and sign-ins, and sources' credentials too unless they have their
    own key."""
    ponder_grpc_tls_cert: AbsolutePath | None = None
    """A PEM certificate, with which the process serves and calls gRPC only over TLS. It must name
    the host at which its service is reached. A renewed one is served from the next connection."""
    ponder_grpc_tls_key: _TlsKey = None
    """That certificate's PEM key."""
    ponder_grpc_tls_ca: AbsolutePath | None = None
    """A PEM file of the authorities that sign the services' certificates. It turns TLS on too, and
    is all that a gateway alone needs. A change needs a restart. Unset: the public authorities."""
    ponder_grpc_tls_name: str | None = None
    """The name to expect in every service's certificate. Unset: the host of each address."""


class OIDC(Group):
    """Accept the JWTs of an OpenID Connect provider, beside any API keys.

    A token needs the `iss` and `aud` that are set here, an `exp`, and a signature by one of the
    issuer's published keys, with RS, PS or ES 256-512, or EdDSA. Clocks may differ by 30 s. A claim
    is given by its name, or by a path such as `realm_access.roles`.
    """

    ponder_oidc_issuer: TrustedUrl | None = None
    """The tokens' `iss`. It must be HTTPS, unless it is on loopback."""
    ponder_oidc_audience: Annotated[str | None, together_with("ponder_oidc_issuer")] = None
    """The tokens' `aud`."""
    ponder_oidc_jwks_url: TrustedUrl | None = None
    """Where the issuer publishes its keys. Unset, that is found by discovery. They are fetched
    again after five minutes or for an unknown `kid`, at most once in five seconds. While the
    provider is out of reach the last keys stay in use, and a token that needs another gets a 503.
    """
    ponder_oidc_organisation_claim: str = "org"
    """The claim with the organisation's name, or a list of just that. Users must not be able to
    edit it."""
    ponder_oidc_user_claim: str = "sub"
    """The claim with the user's name, of up to 255 characters. An API key with that name is the
    same user."""
    ponder_oidc_role_claim: str = "role"
    """The claim with a role, a list of roles, or roles with spaces between. The highest counts. A
    token without it may `write`, and one that names no role of Ponder's gets a 403."""
    ponder_oidc_groups_claim: str = "groups"
    """The claim with a group's name or a list of them, up to 32 KiB in all."""
    ponder_oidc_client_id: Annotated[str | None, only_with("ponder_oidc_issuer")] = None
    """Lets people sign in to the page, as this client of the issuer. The page sends the provider's
    access token or, if the audience is this id and that is no JWT for it, the ID token. A refresh
    token renews it. That is kept in a sealed cookie until the browser closes or, if it is
    remembered, until it has gone unused for 30 days."""
    ponder_oidc_client_secret: _ClientSecret = None
    """A confidential client's secret. Only the gateway needs it."""
    ponder_oidc_scopes: str | None = None
    """What to ask for beside `openid`. Unset: those of `profile`, `email` and `offline_access` that
    the issuer offers."""


class Sources(Group):
    """What the sources that admins add over the API, or in the page, may reach. That is checked at
    each sync, for redirects and links too.
    """

    ponder_source_folders: Annotated[str, AfterValidator(folders)] = ""
    """The folders in which they may lie, with commas between. `{organisation}` in one stands for
    the admin's own. Every replica must see a folder at the same path."""
    ponder_source_hosts: Annotated[str, AfterValidator(hosts)] = ""
    """The hosts that they may reach, as `NAME`, `*.DOMAIN` or `NAME:PORT`, with commas between. One
    with no port allows only each protocol's usual port. Amazon's S3 needs `*.amazonaws.com`."""
    ponder_source_key: SecretStr | None = Field(default=None, min_length=16)
    """A random text, of 16 characters or more, that encrypts sources' credentials by AES-GCM.
    Unset, the service token does. If it changes, syncs stop until you give the credentials again.
    While ssh runs, its key is in a private temporary file."""


class Limits(Group):
    """A caller who is over a limit on rates or runs gets a 429 with `Retry-After`."""

    ponder_rate_limit: int | None = Field(default=None, ge=1, le=10**7)
    """Requests a minute that an organisation may make, over all replicas, by HTTP and gRPC
    together. The replicas' clocks must agree. From 1,200, the count can be out by a tenth of a
    second's requests for each. While NATS is out of reach or choosing a leader, each counts alone.
    Calls between the services, probes, and requests with a run's token or a wrong key are not
    counted."""
    ponder_rate_burst: int | None = Field(default=None, ge=1, le=10**7)
    """How many of those may come at once. Unset: the whole limit."""
    ponder_max_concurrent_runs: int = Field(default=4, ge=1)
    """Runs that work at once in each orchestration process. A free slot goes to the organisation,
    and then to the user, with the fewest runs at work."""
    ponder_max_queued_runs: int = Field(default=64, ge=0)
    """Runs that may wait in each process, and as many in the work queue. Past that, only a user
    who has an even share of them is refused."""
    ponder_max_runs_per_organisation: int | None = Field(default=None, ge=1, le=10**9)
    """An organisation's unfinished runs, over all replicas."""
    ponder_run_retention_days: float | None = Field(default=None, gt=0, le=36500)
    """Older runs are deleted at start and every hour, with their events, ratings and remembered
    rewrites. Unset, they are kept for ever."""
    ponder_max_upload_mb: int = Field(default=256, ge=1)
    """The largest body that `POST /api/documents` takes, in MiB, apart from recordings."""
    ponder_max_recording_mb: int = Field(default=4096, ge=1, le=4096)
    """How much more it takes of recordings, in MiB. They wait on disk, in `TMPDIR`."""
    ponder_send_timeout_ms: int = Field(default=30000, ge=1, le=10**9)
    """A watcher or a download that takes nothing for this long is dropped. A watcher can resume."""
