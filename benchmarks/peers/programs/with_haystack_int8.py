"""Haystack with both models exported to ONNX and quantised, which is how Ponder runs them."""

from dataclasses import replace
from pathlib import Path

from sentence_transformers import (
    CrossEncoder,
    SentenceTransformer,
    export_dynamic_quantized_onnx_model,
)
from serving import Setup, serve
from with_haystack import Haystack


def quantised(kind: type, name: str, folder: Path) -> str:
    if not folder.exists():
        model = kind(name, backend="onnx")
        model.save_pretrained(str(folder))
        has_vnni = "avx512_vnni" in Path("/proc/cpuinfo").read_text()
        processor = "avx512_vnni" if has_vnni else "avx2"
        export_dynamic_quantized_onnx_model(model, processor, str(folder), file_suffix="int8")
    return str(folder)


def tuned(setup: Setup) -> Haystack:
    setup = replace(
        setup,
        embedder=quantised(SentenceTransformer, setup.embedder, Path(setup.folder, "embedder")),
        reranker=quantised(CrossEncoder, setup.reranker, Path(setup.folder, "reranker")),
    )
    return Haystack(setup, backend="onnx", model_kwargs={"file_name": "onnx/model_int8.onnx"})


if __name__ == "__main__":
    serve(tuned)
