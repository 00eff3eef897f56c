"""What a setting's value must be. No message repeats the value, which may be secret."""

import os
import re
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, SecretStr, ValidationInfo

from ponder.addresses import Address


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


def is_url(value: str, *schemes: str) -> bool:
    try:
        url = urlsplit(value)
        return url.scheme in schemes and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


def _http_url(value: str) -> str:
    if not is_url(value, "http", "https"):
        raise ValueError("it should be a URL such as http://127.0.0.1:8080")
    return value.rstrip("/")


def is_trusted_url(value: str) -> bool:
    """Whether nobody on the way could change what it answers."""
    if is_url(value, "http"):
        return Address(urlsplit(value).hostname or "", 0).is_loopback
    return is_url(value, "https")


def _trusted_url(value: str) -> str:
    if not is_trusted_url(value):
        raise ValueError("it should be an https URL, or an http one on loopback")
    return value


def together_with(other: str) -> AfterValidator:
    def check(value: object, info: ValidationInfo) -> object:
        if other in info.data and (info.data[other] is None) != (value is None):
            raise ValueError(f"it goes with {other.upper()}. Set both or neither")
        return value

    return AfterValidator(check)


def only_with(other: str) -> AfterValidator:
    def check(value: object, info: ValidationInfo) -> object:
        if value is not None and info.data.get(other, "wrong, and reported") is None:
            raise ValueError(f"it needs {other.upper()}. Set that too")
        return value

    return AfterValidator(check)


def trace_url(value: str) -> str:
    if not (is_url(value, "http", "https") and "{trace_id}" in value):
        raise ValueError("it should be a URL such as http://127.0.0.1:16686/trace/{trace_id}")
    return value


def origins(value: str) -> str:
    origins = [origin.strip().rstrip("/").lower() for origin in value.split(",") if origin.strip()]
    for origin in origins:
        if origin != "*" and (not is_url(origin, "http", "https") or urlsplit(origin).path):
            raise ValueError("it should list origins such as https://app.example.com, with commas")
    return ",".join(origins)


def folders(value: str) -> str:
    folders = [each.strip() for each in value.split(",") if each.strip()]
    if not all(each.startswith("~") or Path(each).is_absolute() for each in folders):
        raise ValueError("it should list absolute paths, with commas")
    return ",".join(str(_absolute(Path(each))) for each in folders)


def hosts(value: str) -> str:
    hosts = [each.strip().lower() for each in value.split(",") if each.strip()]
    if not all(re.fullmatch(r"(?:(?:\*\.)?\w[\w.-]*|\[[0-9a-f:]+])(?::\d+)?", h) for h in hosts):
        raise ValueError("it should list names such as *.example.com or files:9000, with commas")
    return ",".join(hosts)


def nats_urls(value: SecretStr) -> SecretStr:
    if not all(is_url(url, "nats", "tls") for url in value.get_secret_value().split(",")):
        raise ValueError("it should be a URL such as nats://127.0.0.1:4222")
    return value


def _token(value: SecretStr) -> SecretStr:
    if not fits_a_header(value.get_secret_value()):
        raise ValueError("it should be printable ASCII, without spaces")
    return value


def language(value: str) -> str:
    if not (code := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", value.strip().lower())):
        raise ValueError("it should be a language's code, such as en or de")
    return code[1]


def database_url(value: SecretStr) -> SecretStr:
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


HostAndPort = Annotated[str, AfterValidator(_address)]
Replicas = Annotated[str, AfterValidator(_replicas)]
AbsolutePath = Annotated[Path, AfterValidator(_absolute)]
HttpUrl = Annotated[str, AfterValidator(_http_url)]
TrustedUrl = Annotated[str, AfterValidator(_trusted_url)]
Token = Annotated[SecretStr, AfterValidator(_token)]
WeaviateUrl = Annotated[str, AfterValidator(_weaviate_url)]
