"""Writes a Whisper checkpoint in CTranslate2's format, in int8, with no need for torch."""

import json
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ponder.models.weights import Weights, set_int8

_TIMESTAMPS = 1501


def write_whisper(config: dict[str, Any], weights: Path, target: Path) -> None:
    """Raises KeyError or SafetensorError if it is not a Whisper."""
    stored = Weights(weights)

    def tensor(name: str) -> NDArray[np.float32]:
        return stored[f"model.{name}"]

    def quantise(layer: Any, *names: str) -> None:
        set_int8(layer, [tensor(f"{name}.weight") for name in names])

    def linear(layer: Any, *names: str) -> None:
        quantise(layer, *names)
        none = np.zeros(config["d_model"], np.float32)
        layer.bias = np.concatenate(
            [none if name.endswith("k_proj") else tensor(f"{name}.bias") for name in names]
        )

    def normalise(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = tensor(f"{name}.weight"), tensor(f"{name}.bias")

    def attention(layer: Any, name: str, groups: list[str]) -> None:
        normalise(layer.layer_norm, f"{name}_layer_norm")
        for each, group in zip(layer.linear, groups, strict=True):
            linear(each, *(f"{name}.{part}_proj" for part in group.split()))

    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = WhisperSpec(config["encoder_layers"], config["encoder_attention_heads"], layers, heads)
    for name in ("conv1", "conv2"):
        convolution = getattr(spec.encoder, name)
        convolution.weight = tensor(f"encoder.{name}.weight")
        convolution.bias = tensor(f"encoder.{name}.bias")
    quantise(spec.decoder.embeddings, "decoder.embed_tokens")
    quantise(spec.decoder.projection, "decoder.embed_tokens")
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = tensor(f"{side}.embed_positions.weight")
        normalise(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            block = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{block}.self_attn", ["q k v", "out"])
            if side == "decoder":
                attention(layer.attention, f"{block}.encoder_attn", ["q", "k v", "out"])
            normalise(layer.ffn.layer_norm, f"{block}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{block}.fc1")
            linear(layer.ffn.linear_1, f"{block}.fc2")

    tokenizer = Tokenizer.from_file(weights.with_name("tokenizer.json")).compile()
    written = range(config["vocab_size"] - _TIMESTAMPS)
    # One is empty, and CTranslate2 knows a multilingual model by that.
    tokens = [tokenizer.id_to_token(at) or "" for at in written]
    spec.register_vocabulary([*tokens, *(f"<|{at / 50:.2f}|>" for at in range(_TIMESTAMPS))])
    generation = json.loads(weights.with_name("generation_config.json").read_bytes())
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    later_heads = list(product(range(layers // 2, layers), range(heads)))
    spec.config.alignment_heads = generation.get("alignment_heads", later_heads)
    spec.validate()
    spec.optimize()
    target.mkdir()
    spec.save(str(target))
