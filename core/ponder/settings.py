"""Settings, from the environment or a file. A field's name in capitals is its variable.

Whatever says where documents go is named PONDER_, so that no other program's variable can say it.
"""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import platformdirs
from pydantic import AfterValidator, Field, SecretStr, ValidationError, ValidationInfo
from pydantic_settings import BaseSettings, SettingsConfigDict

from ponder.addresses import Address
from ponder.errors import InvalidInput
from ponder.settings_files import settings_in_files

GATEWAY = "gateway"
MONITORING = "monitoring"
LOCAL = "local"


def _address(value: str) -> str:
    return str(Address.parse(value))


def _replicas(value: str) -> str:
    addresses = [Address.parse(each.strip()) for each in value.split(",")]
    if len(addresses) > 1 and {address.ip_version for address in addresses} not in ({4}, {6}):
        raise ValueError("a list should be all IPv4 or all IPv6. For names, give one with DNS")
    return ",".join(map(str, addresses))


def _absolute(path: Path) -> Path:
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise ValueError("its ~ names no user's home. Give the whole path") from None


def _is_url(value: str, *schemes: str) -> bool:
    try:
        url = urlsplit(value)
        return url.scheme in schemes and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


def _http_url(value: str) -> str:
    if not _is_url(value, "http", "https"):
        raise ValueError("it should be a URL such as http://127.0.0.1:8080")
    return value.rstrip("/")


def is_trusted_url(value: str) -> bool:
    """Whether nobody on the way could change what it answers."""
    if _is_url(value, "http"):
        return Address(urlsplit(value).hostname or "", 0).is_loopback
    return _is_url(value, "https")


def _trusted_url(value: str) -> str:
    if not is_trusted_url(value):
        raise ValueError("it should be an https URL, or an http one on loopback")
    return value


def _together_with(other: str) -> AfterValidator:
    def check(value: object, info: ValidationInfo) -> object:
        if other in info.data and (info.data[other] is None) != (value is None):
            raise ValueError(f"it goes with {other.upper()}. Set both or neither")
        return value

    return AfterValidator(check)


def _only_with(other: str) -> AfterValidator:
    def check(value: object, info: ValidationInfo) -> object:
        if value is not None and info.data.get(other, "wrong, and reported") is None:
            raise ValueError(f"it needs {other.upper()}. Set that too")
        return value

    return AfterValidator(check)


def _trace_url(value: str) -> str:
    if not (_is_url(value, "http", "https") and "{trace_id}" in value):
        raise ValueError("it should be a URL such as http://127.0.0.1:16686/trace/{trace_id}")
    return value


def _origins(value: str) -> str:
    origins = [origin.strip().rstrip("/").lower() for origin in value.split(",") if origin.strip()]
    for origin in origins:
        if origin != "*" and (not _is_url(origin, "http", "https") or urlsplit(origin).path):
            raise ValueError("it should list origins such as https://app.example.com, with commas")
    return ",".join(origins)


def _folders(value: str) -> str:
    folders = [each.strip() for each in value.split(",") if each.strip()]
    if not all(each.startswith("~") or Path(each).is_absolute() for each in folders):
        raise ValueError("it should list absolute paths, with commas")
    return ",".join(str(_absolute(Path(each))) for each in folders)


def _hosts(value: str) -> str:
    hosts = [each.strip().lower() for each in value.split(",") if each.strip()]
    if not all(re.fullmatch(r"(?:(?:\*\.)?\w[\w.-]*|\[[0-9a-f:]+])(?::\d+)?", h) for h in hosts):
        raise ValueError("it should list names such as *.example.com or files:9000, with commas")
    return ",".join(hosts)


def _nats_urls(value: SecretStr) -> SecretStr:
    if not all(_is_url(url, "nats", "tls") for url in value.get_secret_value().split(",")):
        raise ValueError("it should be a URL such as nats://127.0.0.1:4222")
    return value


def _token(value: SecretStr) -> SecretStr:
    if not fits_a_header(value.get_secret_value()):
        raise ValueError("it should be printable ASCII, without spaces")
    return value


def _language(value: str) -> str:
    if not (code := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", value.strip().lower())):
        raise ValueError("it should be a language's code, such as en or de")
    return code[1]


def _model_from(*sources: str) -> AfterValidator:
    """`local` for the default, or SOURCE:NAME."""

    def check(value: str, info: ValidationInfo) -> str:
        default = str(Settings.model_fields[str(info.field_name)].default)
        if value in (LOCAL, default):
            return default
        source, _, name = value.partition(":")
        if source not in sources or not name.strip():
            forms = [f"{s}:{'REPO_OR_FOLDER' if s == LOCAL else 'MODEL'}" for s in sources]
            raise ValueError(f"it should be {' or '.join([LOCAL, *forms])}")
        if source != LOCAL:
            _check_access(source, info.data)
        return value

    return AfterValidator(check)


def _check_access(provider: str, settings: dict[str, Any]) -> None:
    key_variable, url_variable = provider_variables(provider)
    key, url = settings[key_variable.lower()], settings[url_variable.lower()]
    if not _is_url(url, "http", "https"):
        raise ValueError(f"{url_variable} should be a URL such as http://127.0.0.1:8000/v1")
    elsewhere = url != Settings.model_fields[url_variable.lower()].default
    if key is None and (provider == "gemini" or not elsewhere):  # Gemini's SDK insists on one.
        raise ValueError(
            f"its provider needs a key. Set {key_variable} and, for a server of your own, "
            f"{url_variable}"
        )
    if key is not None and not fits_a_header(key.get_secret_value()):
        raise ValueError(f"{key_variable} should be printable ASCII, without spaces")


def provider_variables(provider: str) -> tuple[str, str]:
    """Those that hold its key and its address."""
    return f"PONDER_{provider.upper()}_API_KEY", f"PONDER_{provider.upper()}_BASE_URL"


def _database_url(value: SecretStr) -> SecretStr:
    if not value.get_secret_value().startswith(("postgresql://", "postgres://")):
        raise ValueError("it should be a URL such as postgresql://ponder:PASSWORD@127.0.0.1/ponder")
    names_one = re.search(r"://[^/]*/[^?]|[?&](?:dbname|database)=", value.get_secret_value())
    if os.environ.get("PGDATABASE") and not names_one:
        raise ValueError("it names no database, and PGDATABASE may be another program's. Add /NAME")
    return value


def _weaviate_url(value: str, info: ValidationInfo) -> str:
    url = urlsplit(value := _http_url(value))
    if url.username is not None or url.path or url.query:
        raise ValueError(
            "it should name only a host and a port. A key goes in PONDER_WEAVIATE_API_KEY"
        )
    if info.data.get("ponder_database_url", "wrong, and reported") is None:
        raise ValueError(
            "an index in Weaviate needs its catalogue in PostgreSQL. Set PONDER_DATABASE_URL"
        )
    return value


def fits_a_header(secret: str) -> bool:
    return bool(secret) and all("!" <= character <= "~" for character in secret)


_Address = Annotated[str, AfterValidator(_address)]
_Replicas = Annotated[str, AfterValidator(_replicas)]
_Path = Annotated[Path, AfterValidator(_absolute)]
_Embedder = Annotated[str, _model_from(LOCAL, "openai", "gemini")]
_Reranker = Annotated[str, _model_from(LOCAL, "cohere")]
_TrustedUrl = Annotated[str, AfterValidator(_trusted_url)]
_Token = Annotated[SecretStr, AfterValidator(_token)]
_WeaviateUrl = Annotated[str, AfterValidator(_weaviate_url)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, hide_input_in_errors=True)

    agentic_max_iterations: int | None = Field(default=None, ge=1, le=5)
    agentic_timeout_ms: int = Field(default=15000, ge=1)
    answer_timeout_ms: int = Field(default=30000, ge=1)
    agentic_confidence_threshold: float = Field(default=0.75, ge=0, le=1)
    relevance_threshold: float = Field(default=0.70, ge=0, le=1)
    max_subqueries: int = Field(default=5, ge=1, le=20)
    subquery_parallel_execution: bool = True
    enable_self_reflection: bool = True
    enable_replanning: bool = True
    enable_link_hops: bool = True
    enable_answer_feedback: bool = False

    # These are checked only when a model needs them.
    ponder_openai_api_key: SecretStr | None = None
    ponder_openai_base_url: str = Field(default="https://api.openai.com/v1", repr=False)
    ponder_gemini_api_key: SecretStr | None = None
    ponder_gemini_base_url: str = Field(
        default="https://generativelanguage.googleapis.com", repr=False
    )
    ponder_cohere_api_key: SecretStr | None = None
    ponder_cohere_base_url: str = Field(default="https://api.cohere.com", repr=False)
    ponder_provider_retries: int = Field(default=2, ge=0, le=10)

    ponder_data: _Path = Field(default_factory=lambda: platformdirs.user_data_path("ponder"))
    ponder_model_cache: _Path = Field(
        default_factory=lambda: platformdirs.user_cache_path("ponder")
    )
    ponder_embedder: _Embedder = "local:sentence-transformers/all-MiniLM-L6-v2"
    ponder_reranker: _Reranker = "local:cross-encoder/ms-marco-MiniLM-L6-v2"
    ponder_reader: Annotated[str, _model_from(LOCAL)] = "local:deepset/tinyroberta-squad2"
    ponder_generative_reader: Annotated[str, _model_from(LOCAL)] = "local:google/flan-t5-large"
    ponder_transcriber: Annotated[str, _model_from(LOCAL, "openai")] = "local:openai/whisper-small"
    ponder_transcriber_language: Annotated[str, AfterValidator(_language)] | None = None
    ponder_calibration: _Path | None = None
    ponder_llm: Annotated[str, _model_from(LOCAL, "openai", "gemini")] = LOCAL
    ponder_llm_jobs: Literal["write", "all"] | None = None
    ponder_llm_context_tokens: int | None = Field(default=None, ge=512)
    ponder_llm_max_calls: int = Field(default=12, ge=1)
    ponder_llm_max_tokens: int = Field(default=60_000, ge=1)
    ponder_llm_max_output_tokens: int = Field(default=4096, ge=16)
    ponder_llm_passages: int = Field(default=4, ge=1, le=20)
    ponder_llm_temperature: float | None = Field(default=None, ge=0, le=2)
    ponder_llm_effort: Literal["none", "minimal", "low", "medium", "high"] | None = None

    ponder_api_keys: SecretStr | None = None
    ponder_api_keys_file: _Path | None = None
    ponder_oidc_issuer: _TrustedUrl | None = None
    ponder_oidc_audience: Annotated[str | None, _together_with("ponder_oidc_issuer")] = None
    ponder_oidc_jwks_url: _TrustedUrl | None = None
    ponder_oidc_organisation_claim: str = "org"
    ponder_oidc_user_claim: str = "sub"
    ponder_oidc_role_claim: str = "role"
    ponder_oidc_groups_claim: str = "groups"
    ponder_oidc_client_id: Annotated[str | None, _only_with("ponder_oidc_issuer")] = Field(
        default=None, description="Lets people sign in to the page, as this client of the issuer."
    )
    ponder_oidc_client_secret: Annotated[SecretStr | None, _only_with("ponder_oidc_client_id")] = (
        Field(default=None, description="A confidential client's. Only the gateway needs it.")
    )
    ponder_oidc_scopes: str | None = Field(
        default=None,
        description="What to ask for beside `openid`. By default, those of `profile`, `email` and "
        "`offline_access` that the issuer offers.",
    )
    ponder_service_token: _Token | None = None
    ponder_metrics_token: _Token | None = None
    ponder_grpc_tls_cert: _Path | None = None
    ponder_grpc_tls_key: Annotated[_Path | None, _together_with("ponder_grpc_tls_cert")] = None
    ponder_grpc_tls_ca: _Path | None = None
    ponder_grpc_tls_name: str | None = None
    ponder_rate_limit: int | None = Field(default=None, ge=1, le=10**7)
    ponder_rate_burst: int | None = Field(default=None, ge=1, le=10**7)
    ponder_send_timeout_ms: int = Field(default=30000, ge=1, le=10**9)
    ponder_cors_origins: Annotated[str, AfterValidator(_origins)] = ""
    ponder_max_upload_mb: int = Field(default=256, ge=1)
    ponder_max_recording_mb: int = Field(default=4096, ge=1, le=4096)

    ponder_source_folders: Annotated[str, AfterValidator(_folders)] = Field(
        default="",
        description="The folders in which admins may add sources over the API, with commas. "
        "`{organisation}` in one stands for the admin's own.",
    )
    ponder_source_hosts: Annotated[str, AfterValidator(_hosts)] = Field(
        default="",
        description="The hosts that such sources may reach, as `NAME`, `*.DOMAIN` or `NAME:PORT`, "
        "with commas. One with no port allows only each protocol's usual port.",
    )
    ponder_source_key: SecretStr | None = Field(
        default=None,
        min_length=16,
        description="A random text that encrypts the credentials of sources. Unset, the service "
        "token does.",
    )

    # Where commands find a server, and the key that they send it.
    ponder_url: Annotated[str, AfterValidator(_http_url)] | None = Field(default=None, repr=False)
    ponder_api_key: _Token | None = None

    ponder_gateway_addr: _Address | None = None
    ponder_orchestration_addr: _Replicas | None = None
    ponder_decomposition_addr: _Replicas | None = None
    ponder_retrieval_addr: _Replicas | None = None
    ponder_evaluation_addr: _Replicas | None = None
    ponder_monitoring_addr: _Address | None = None
    ponder_nats_url: Annotated[SecretStr, AfterValidator(_nats_urls)] | None = None
    ponder_nats_creds: _Path | None = None
    ponder_nats_ca: _Path | None = None
    ponder_nats_cert: _Path | None = None
    ponder_nats_key: _Path | None = None
    ponder_events_max_age_ms: int | None = Field(default=None, ge=1000, le=10**12)
    ponder_events_max_mb: int | None = Field(default=None, ge=1, le=10**9)
    ponder_database_url: Annotated[SecretStr, AfterValidator(_database_url)] | None = None
    ponder_weaviate_url: _WeaviateUrl | None = None
    ponder_weaviate_grpc_url: _WeaviateUrl | None = None
    ponder_weaviate_api_key: _Token | None = None
    ponder_database_connections: int = Field(default=10, ge=1)
    ponder_store_timeout_ms: int = Field(default=5000, ge=1)
    ponder_ingestion_lease_ms: int = Field(default=60_000, ge=100)

    ponder_max_concurrent_runs: int = Field(default=4, ge=1)
    ponder_max_queued_runs: int = Field(default=64, ge=0)
    ponder_max_runs_per_organisation: int | None = Field(default=None, ge=1, le=10**9)
    ponder_run_lease_ms: int = Field(default=15000, ge=100, le=10**9)
    ponder_run_retention_days: float | None = Field(default=None, gt=0, le=36500)
    ponder_drain_timeout_ms: int = Field(default=20000, ge=0)
    ponder_log_level: Literal["debug", "info", "warning", "error"] = "warning"
    ponder_trace_url: Annotated[str, AfterValidator(_trace_url)] | None = None

    @property
    def authenticates(self) -> bool:
        return bool(self.ponder_api_keys or self.ponder_api_keys_file or self.ponder_oidc_issuer)

    @property
    def llm_only_writes(self) -> bool:
        usual = "write" if self.ponder_llm.startswith(LOCAL) else "all"
        return (self.ponder_llm_jobs or usual) == "write"

    def address_of(self, service: str) -> Address | None:
        return next(iter(self.replicas_of(service)), None)

    def replicas_of(self, service: str) -> list[Address]:
        value = getattr(self, address_variable(service).lower())
        return [Address.parse(each) for each in value.split(",")] if value else []


def address_variable(service: str) -> str:
    return f"PONDER_{service.upper()}_ADDR"


def load_settings() -> Settings:
    """Raises InvalidInput, naming each wrong variable but never its value, which may be secret."""
    exported = {name.upper() for name, value in os.environ.items() if value}
    from_files: dict[str, Any] = {
        name.lower(): value
        for name, value in settings_in_files().items()
        if name.lower() in Settings.model_fields and name not in exported
    }
    try:
        return Settings(**from_files)
    except ValidationError as error:
        reasons = {str(fault["loc"][0]).upper(): fault["msg"] for fault in error.errors()}
        lines = [
            f"The setting {name} is wrong: "
            f"{reason.removeprefix('Value error, ').replace('Input should', 'it should')}."
            for name, reason in reasons.items()
        ]
        raise InvalidInput("\n".join(lines), field=next(iter(reasons))) from None
