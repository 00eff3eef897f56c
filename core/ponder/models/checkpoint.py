"""Finds a model's files, downloading them once, and keeps the graph that is built from them."""

import hashlib
import json
import re
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock

from ponder.disk import write_whole
from ponder.errors import FailedPrecondition, Unavailable
from ponder.settings import Settings

_GRAPH = "int8-v1.onnx"
_WEIGHTS = "model.safetensors"
_COMPANIONS = [
    "config.json",
    "config_sentence_transformers.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "tokenizer.json",
    "vocab.json",
    "merges.txt",
]
_FAMILIES = ("bert", "roberta", "xlm-roberta")


class Checkpoint:
    """The model that a setting names, as `local:REPO_OR_FOLDER`, prepared in the model cache."""

    def __init__(self, settings: Settings, setting: str) -> None:
        self.name: str = getattr(settings, setting).removeprefix("local:")
        self._variable = setting.upper()
        self._source = Path(self.name).expanduser()
        weights = self._source / _WEIGHTS
        # New weights in the same folder must not meet the graph of the old ones.
        version = f"{weights.resolve()}{weights.stat().st_mtime_ns}" if weights.exists() else ""
        digest = hashlib.sha256(f"{self.name}{version}".encode()).hexdigest()[:8]
        label = re.sub(r"[^\w.-]", "-", self._source.name)
        self.folder = settings.ponder_model_cache / "models" / f"{label}-{digest}"

    def prepare(self, head: str) -> Path:
        """The path of the graph with this head, which is built if the cache lacks it."""
        graph = self.folder / f"{head}-{_GRAPH}"
        if graph.exists():
            return graph
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / "lock"):
                if not graph.exists():
                    self._build(self._source if self._source.is_dir() else self._download(), graph)
        except OSError as error:
            raise FailedPrecondition(
                f"Cannot prepare the model {self.name} in {self.folder}: {error}. "
                "Make room there, or set PONDER_MODEL_CACHE to another folder."
            ) from error
        return graph

    def read(self, file_name: str) -> dict[str, Any]:
        """One of the model's JSON files; empty if it has none of that name."""
        path = self.folder / file_name
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def unusable(self, reason: str) -> FailedPrecondition:
        return FailedPrecondition(
            f"{self._variable} names {self.name}, which {reason}. "
            "Choose a BERT or RoBERTa model for this task, with safetensors weights."
        )

    def _download(self) -> Path:
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        if not sys.stderr.isatty():
            disable_progress_bars()
        print(f"Fetching the model {self.name} (once)", file=sys.stderr)
        try:
            return Path(snapshot_download(self.name, allow_patterns=[*_COMPANIONS, _WEIGHTS]))
        except Exception as error:  # The client raises its own, its transport's and the OS's.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise Unavailable(
                f"Cannot download the model {self.name} from huggingface.co ({cause}). Check the "
                f"name and the network, or set {self._variable}=local:FOLDER to use a copy."
            ) from error

    def _build(self, source: Path, graph: Path) -> None:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        from ponder.models.graph import build_graph

        if not (source / _WEIGHTS).exists():
            raise self.unusable(f"has no {_WEIGHTS}")
        for file_name in _COMPANIONS:
            if (source / file_name).exists():
                (self.folder / file_name).parent.mkdir(exist_ok=True)
                write_whole(self.folder / file_name, (source / file_name).read_bytes())
        try:
            config = self.read("config.json")
            if config.get("model_type") not in _FAMILIES:
                raise self.unusable(f"is of type {config.get('model_type')}")
            head = graph.name.removesuffix(f"-{_GRAPH}")
            model = build_graph(config, load_file(source / _WEIGHTS), head)
        except KeyError as missing:
            raise self.unusable(f"lacks {missing}") from missing
        except (SafetensorError, ValueError, TypeError) as error:
            raise self.unusable(f"cannot be read ({error})") from error
        write_whole(graph, model.SerializeToString())
