"""Settings, from the environment or `.env`. A field's name in capitals is its variable."""

from pathlib import Path

import platformdirs
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_file=".env", env_ignore_empty=True, extra="ignore")

    agentic_max_iterations: int | None = Field(None, ge=1, le=5)
    agentic_timeout_ms: int = Field(8000, ge=1)
    answer_timeout_ms: int = Field(30000, ge=1)
    agentic_confidence_threshold: float = Field(0.75, ge=0, le=1)
    relevance_threshold: float = Field(0.70, ge=0, le=1)
    max_subqueries: int = Field(5, ge=1, le=20)
    subquery_parallel_execution: bool = True
    enable_self_reflection: bool = True
    enable_replanning: bool = True
    enable_link_hops: bool = True

    ponder_data: Path = Field(default_factory=lambda: platformdirs.user_data_path("ponder"))
    ponder_model_cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("ponder"))
    ponder_embedder: str = "local:sentence-transformers/all-MiniLM-L6-v2"
    ponder_reranker: str = "local:cross-encoder/ms-marco-MiniLM-L6-v2"
    ponder_reader: str = "local:deepset/tinyroberta-squad2"
