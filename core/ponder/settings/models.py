"""The settings that choose the models."""

from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, Field, SecretStr, ValidationInfo

from ponder.settings.checks import AbsolutePath, fits_a_header, is_url, language
from ponder.settings.group import Group

LOCAL = "local"


def _model_from(*sources: str) -> AfterValidator:
    """`local` for the default, or SOURCE:NAME."""

    def check(value: str, info: ValidationInfo) -> str:
        default = str(Models.model_fields[str(info.field_name)].default)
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
    if not is_url(url, "http", "https"):
        raise ValueError(f"{url_variable} should be a URL such as http://127.0.0.1:8000/v1")
    elsewhere = url != Models.model_fields[url_variable.lower()].default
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


_Embedder = Annotated[str, _model_from(LOCAL, "openai", "gemini")]
_Reranker = Annotated[str, _model_from(LOCAL, "cohere")]


class Providers(Group):
    """These are used, and checked, only when a model names their provider. A key alone switches
    nothing on.
    """

    ponder_openai_api_key: SecretStr | None = None
    """The key for `openai:` models. A server of your own may need none."""
    ponder_openai_base_url: str = Field(default="https://api.openai.com/v1", repr=False)
    """OpenAI's address, or that of a compatible server such as llama.cpp, Ollama or vLLM."""
    ponder_gemini_api_key: SecretStr | None = None
    """The key for `gemini:` models."""
    ponder_gemini_base_url: str = Field(
        default="https://generativelanguage.googleapis.com", repr=False
    )
    """Gemini's address, or a proxy's."""
    ponder_cohere_api_key: SecretStr | None = None
    """The key for `cohere:` models. A server of your own may need none."""
    ponder_cohere_base_url: str = Field(default="https://api.cohere.com", repr=False)
    """Cohere's address, or that of a compatible server."""
    ponder_provider_retries: int = Field(default=2, ge=0, le=10)
    """Further tries after a 408, 409, 429, 5xx or lost connection, while the deadline allows.
    They obey `Retry-After` and Gemini's `RetryInfo`. Work with no deadline, such as ingestion,
    waits up to 120 s for each call, and as long before a retry."""


class Models(Providers):
    """`local` alone chooses the default. When the services run apart, give them all the same.

    A local embedder, reranker or extractive reader is a BERT or RoBERTa with `model.safetensors`,
    or any encoder with a ready `model.onnx`. The path of an `.onnx` file will do too. ONNX Runtime
    has telemetry of its own, which Ponder turns off unless `ORT_DISABLE_TELEMETRY` is already set.
    """

    ponder_model_cache: AbsolutePath = Field(
        default_factory=lambda: platformdirs.user_cache_path("ponder")
    )
    """Where prepared models are kept. By default the user's cache folder, which on Linux is
    `~/.cache/ponder`."""
    ponder_embedder: _Embedder = "local:sentence-transformers/all-MiniLM-L6-v2"
    """Turns text into vectors: `local:REPO_OR_FOLDER`, `openai:MODEL` or `gemini:MODEL`. After a
    change, run `ponder reindex`. A local one gets the pooling and prefixes that its files declare,
    or that E5 and English BGE models need, and counts as multilingual if its vocabulary has
    100,000 tokens or more. Hosted ones always do."""
    ponder_reranker: _Reranker = "local:cross-encoder/ms-marco-MiniLM-L6-v2"
    """Scores a passage against a query: `local:REPO_OR_FOLDER` or `cohere:MODEL`."""
    ponder_reader: Annotated[str, _model_from(LOCAL)] = "local:deepset/tinyroberta-squad2"
    """The extractive reader, which points at an answer's words: `local:REPO_OR_FOLDER`."""
    ponder_generative_reader: Annotated[str, _model_from(LOCAL)] = "local:google/flan-t5-large"
    """Says whether a text answers a question: `local:REPO_OR_FOLDER` of a FLAN-T5."""
    ponder_transcriber: Annotated[str, _model_from(LOCAL, "openai")] = "local:openai/whisper-small"
    """Transcribes recordings: `local:REPO_OR_FOLDER` of any Whisper in safetensors, such as the
    faster `local:openai/whisper-base`, or `openai:whisper-1`. A provider must give words' times."""
    ponder_transcriber_language: Annotated[str, AfterValidator(language)] | None = None
    """The language of recordings, such as `de`. Unset, it is found for each half minute."""
    ponder_calibration: AbsolutePath | None = None
    """The file of a calibration that was fitted for your own reranker or readers."""
    ponder_llm: Annotated[str, _model_from(LOCAL, "openai", "gemini")] = LOCAL
    """The language model: `openai:MODEL`, `gemini:MODEL`, or `local:REPO_OR_FOLDER` for a chat
    model inside the process. `local` alone means none. A local one must be an instruction-tuned
    Llama, Mistral, Qwen2 or Qwen3, with unquantised safetensors, a `tokenizer.json` and a chat
    template."""
    ponder_llm_jobs: Literal["write", "all"] | None = None
    """With `all`, the language model plans, judges and writes. With `write` it only writes, and an
    answer that is not wholly verified gives way to quotes. Unset: `write` for a local model, which
    nothing holds to a schema, and otherwise `all`."""
    ponder_llm_context_tokens: int | None = Field(default=None, ge=512)
    """The model's context. Prompts are fitted to it by leaving out the least likely passages, but
    never an answer's proof. Unset: 32768 for Gemini and OpenAI's own servers, and otherwise 4096.
    A local model gets no more than it was trained for."""
    ponder_llm_max_calls: int = Field(default=12, ge=1)
    """Calls to the language model in one run. The last is kept for the answer."""
    ponder_llm_max_tokens: int = Field(default=60_000, ge=1)
    """Its tokens in one run, in and out. No call starts once they are spent."""
    ponder_llm_max_output_tokens: int = Field(default=4096, ge=16)
    """Its longest reply, hidden reasoning included."""
    ponder_llm_passages: int = Field(default=4, ge=1, le=20)
    """Passages that it judges for each sub-query in a round. It writes from up to twice as many,
    or more if the answer's proof needs them."""
    ponder_llm_temperature: float | None = Field(default=None, ge=0, le=2)
    """Unset: the provider's own, or 0 for a local model. Reasoning models refuse it."""
    ponder_llm_effort: Literal["none", "minimal", "low", "medium", "high"] | None = None
    """How hard a reasoning model thinks. Unset: the provider's own, or `none` for a local model.
    On Ollama, only `none` stops the thinking."""

    @property
    def llm_only_writes(self) -> bool:
        usual = "write" if self.ponder_llm.startswith(LOCAL) else "all"
        return (self.ponder_llm_jobs or usual) == "write"
