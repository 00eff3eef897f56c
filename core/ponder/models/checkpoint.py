"""Finds a model's files, downloading them once, and keeps what is built from them."""

import hashlib
import json
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock

from ponder.disk import put_in_place, write_whole
from ponder.errors import FailedPrecondition, Unavailable
from ponder.settings import Settings

_WEIGHTS = "model.safetensors"
_INDEX, _SHARDS = f"{_WEIGHTS}.index.json", "model-*.safetensors"
# Where a model that has no such weights may have a graph that is ready to run.
_READY = ("model.onnx", "onnx/model.onnx")
_COMPANIONS = [
    "config.json",
    "generation_config.json",
    "config_sentence_transformers.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "vocab.json",
    "merges.txt",
]
# Given a model's configuration and its weights, writes it at a path in the form that is run.
Converter = Callable[[dict[str, Any], Path, Path], None]


class Checkpoint:
    """The model that a setting names, as `local:REPO_OR_FOLDER`, prepared in the model cache."""

    def __init__(self, settings: Settings, setting: str) -> None:
        self.name: str = getattr(settings, setting).removeprefix("local:")
        self._variable = setting.upper()
        self._is_chat = setting == "ponder_llm"
        self._source = Path(self.name).expanduser()
        self._ready: tuple[str, ...] = _READY
        if self._source.suffix == ".onnx" and self._source.is_file():
            graph = self._source.absolute()
            self._source = graph.parents[not graph.with_name("config.json").exists()]
            self._ready = (str(graph.relative_to(self._source)),)
        weights = self._weights_in(self._source) or self._source / _WEIGHTS
        # New weights in the same folder must not meet the graph of the old ones.
        version = f"{weights.resolve()}{weights.stat().st_mtime_ns}" if weights.exists() else ""
        if version and self._is_chat:  # Nor must a new shard, or a template that was put right.
            version += str(max(file.lstat().st_mtime_ns for file in self._source.iterdir()))
        digest = hashlib.sha256(f"{self.name}{version}".encode()).hexdigest()[:8]
        label = re.sub(r"[^\w.-]", "-", self._source.name)
        self.folder = settings.ponder_model_cache / "models" / f"{label}-{digest}"

    def prepare(self, file_name: str, families: Sequence[str], convert: Converter) -> Path:
        """The path of the converted model, which is built if the cache lacks it."""
        built = self.folder / file_name
        if built.exists():
            return built
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / "lock"):
                if not built.exists():
                    source = self._source if self._source.is_dir() else self._download(families)
                    self._build(source, built, families, convert)
        except OSError as error:
            raise FailedPrecondition(
                f"Cannot prepare the model {self.name} in {self.folder}: {error}. "
                "Make room there, or set PONDER_MODEL_CACHE to another folder."
            ) from error
        return built

    def is_at_hand(self) -> bool:
        return self._source.is_dir() or bool(self.read("config.json"))

    def read(self, file_name: str) -> dict[str, Any]:
        """One of the model's JSON files; empty if it has none of that name."""
        path = self.folder / file_name
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def unusable(self, reason: str) -> FailedPrecondition:
        advice = "a model like its default, with safetensors weights or as ONNX"
        if self._is_chat:
            advice = "an instruction-tuned Llama, Mistral, Qwen2 or Qwen3, with safetensors weights"
        return FailedPrecondition(
            f"{self._variable} names {self.name}, which {reason}. Choose {advice}."
        )

    def damaged(self, error: Exception) -> FailedPrecondition:
        return FailedPrecondition(
            f"Cannot load the model in {self.folder} ({error}). "
            "Delete its folder, and Ponder prepares it again."
        )

    def _weights_in(self, folder: Path) -> Path | None:
        """A graph that is named outright, or else the safetensors, or else a ready graph."""
        names = [_WEIGHTS, _INDEX, *_READY] if self._ready is _READY else self._ready
        return next((folder / name for name in names if (folder / name).exists()), None)

    def _check_family(self, config: dict[str, Any], families: Sequence[str]) -> None:
        if (family := config.get("model_type")) not in families:
            raise self.unusable(f"is of type {family}, and not {' or '.join(families)}")

    def _download(self, families: Sequence[str]) -> Path:
        if self._source.is_absolute() or self._source.is_file():
            raise self.unusable("is not a folder")
        print(f"Fetching the model {self.name} (once)", file=sys.stderr)
        folder = self._fetch(_COMPANIONS)
        if self._is_chat:  # Before many gigabytes are fetched for nothing.
            config = folder / "config.json"
            self._check_family(json.loads(config.read_bytes()) if config.exists() else {}, families)
        self._fetch([_WEIGHTS, _INDEX, _SHARDS])
        return folder if self._weights_in(folder) else self._fetch(_READY)

    def _fetch(self, patterns: Sequence[str]) -> Path:
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        if not sys.stderr.isatty():
            disable_progress_bars()
        try:
            return Path(snapshot_download(self.name, allow_patterns=list(patterns)))
        except Exception as error:  # The client raises its own, its transport's and the OS's.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise Unavailable(
                f"Cannot download the model {self.name} from huggingface.co ({cause}). Check the "
                f"name and the network, or set {self._variable}=local:FOLDER to use a copy."
            ) from error

    def _build(
        self, source: Path, built: Path, families: Sequence[str], convert: Converter
    ) -> None:
        from safetensors import SafetensorError

        if (weights := self._weights_in(source)) is None:
            raise self.unusable(f"has no {_WEIGHTS} and no {_READY[0]}")
        for file_name in _COMPANIONS:
            if (source / file_name).exists():
                (self.folder / file_name).parent.mkdir(exist_ok=True)
                write_whole(self.folder / file_name, (source / file_name).read_bytes())
        try:
            config = self.read("config.json")
            if weights.suffix != ".onnx":
                self._check_family(config, families)
            with TemporaryDirectory(dir=self.folder) as scratch:
                draft = Path(scratch, built.name)
                convert(config, weights, draft)
                put_in_place(draft, built)
        except KeyError as missing:
            raise self.unusable(f"lacks {missing}") from missing
        except (SafetensorError, ValueError, TypeError) as error:
            raise self.unusable(f"cannot be read ({error})") from error
