"""What the embedder, the reranker and the extractive reader have in common."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ponder.errors import FailedPrecondition
from ponder.models.checkpoint import Checkpoint
from ponder.models.local import LocalModel
from ponder.models.queue import InferenceQueue

Floats = NDArray[np.float32]

_FAMILIES = ("bert", "roberta", "xlm-roberta")
# Models of English have about 30,000 to 50,000 tokens, and those of many languages 100,000 or more.
_MULTILINGUAL_VOCABULARY = 100_000


class Encoder(LocalModel):
    head: ClassVar[str]
    runtime = "onnxruntime"

    def __init__(self, checkpoint: Checkpoint, queue: InferenceQueue) -> None:
        write = partial(_write_graph, self.head)
        self._session = _load_graph(
            checkpoint.prepare(f"{self.head}-int8-v1.onnx", _FAMILIES, write)
        )
        super().__init__(checkpoint, queue)
        config = checkpoint.read("config.json")
        self.multilingual: bool = config.get("vocab_size", 0) >= _MULTILINGUAL_VOCABULARY
        self._is_bert = "roberta" not in config["model_type"]
        self._first_position = 0 if self._is_bert else config["pad_token_id"] + 1
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.max_tokens: int = config["max_position_embeddings"] - self._first_position

    def _forward(self, ids: Sequence[int], types: Sequence[int]) -> Floats:
        inputs = {
            "ids": np.array([ids], np.int64),
            "types": np.array([types if self._is_bert else [0] * len(ids)], np.int64),
            "positions": np.arange(len(ids), dtype=np.int64)[None] + self._first_position,
        }
        # A ready graph names them as Hugging Face's exporter does.
        inputs |= {
            "input_ids": inputs["ids"],
            "token_type_ids": inputs["types"],
            "attention_mask": np.ones_like(inputs["ids"]),
        }
        outputs = self._session.run(None, {name: inputs[name] for name in self._inputs})
        apart = self.head == "span" and len(outputs) > 1  # Its start logits, then its end logits.
        output: Floats = (np.stack(outputs[:2], axis=-1) if apart else outputs[0])[0]
        return output


def _write_graph(head: str, config: dict[str, Any], weights: Path, target: Path) -> None:
    from safetensors.numpy import load_file

    from ponder.models.graph import build_graph

    if weights.suffix == ".onnx":
        shutil.copyfile(weights, target)
    else:
        target.write_bytes(build_graph(config, load_file(weights), head).SerializeToString())


def _load_graph(graph: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The queue runs a text on each core instead.
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(
            graph,
            options,
            providers=["CPUExecutionProvider"],
            # The fused operator is not vectorised, and takes five times as long as its parts.
            disabled_optimizers=["SkipLayerNormFusion"],
        )
    except Exception as error:  # onnxruntime's have no base of their own.
        cause = str(error).rpartition("failed:")[2].strip(" .\n")
        raise FailedPrecondition(
            f"Cannot load {graph} ({cause}). Delete its folder, and Ponder prepares it again."
        ) from error
