"""Writes a T5 checkpoint in CTranslate2's format, in int8, with no need for torch."""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerSpec
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ponder.models.weights import Weights, set_int8


def write_t5(config: dict[str, Any], weights: Path, target: Path) -> None:
    """Raises KeyError or SafetensorError if it is not a T5 with gated layers, as FLAN's is."""
    stored = Weights(weights)

    def tensor(name: str) -> NDArray[np.float32]:
        return stored[f"{name}.weight"]

    def quantise(layer: Any, *names: str) -> None:
        set_int8(layer, [tensor(name) for name in names])

    def attention(layer: Any, block: str, name: str, groups: list[str]) -> None:
        layer.queries_scale, layer.layer_norm.gamma = 1.0, tensor(f"{block}.layer_norm")
        for linear, group in zip(layer.linear, groups, strict=True):
            quantise(linear, *(f"{block}.{name}.{part}" for part in group))

    spec = TransformerSpec.from_config(
        (config["num_layers"], config["num_decoder_layers"]),
        config["num_heads"],
        activation=Activation.GELUTanh,
        ffn_glu=True,
        relative_attention_bias=True,
        rms_norm=True,
    )
    quantise(spec.encoder.embeddings[0], "shared")
    quantise(spec.decoder.embeddings, "shared")
    quantise(spec.decoder.projection, "lm_head")
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.scale_embeddings, stack.layer_norm.gamma = False, tensor(f"{side}.final_layer_norm")
        by_distance = tensor(f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias")
        for number, layer in enumerate(stack.layer):
            block, own = f"{side}.block.{number}.layer", layer.self_attention
            attention(own, f"{block}.0", "SelfAttention", ["qkv", "o"])
            own.relative_attention_bias = by_distance
            own.relative_attention_max_distance = np.int32(
                config["relative_attention_max_distance"]
            )
            if side == "decoder":
                attention(layer.attention, f"{block}.1", "EncDecAttention", ["q", "kv", "o"])
            last = f"{block}.{2 if side == 'decoder' else 1}"
            layer.ffn.layer_norm.gamma = tensor(f"{last}.layer_norm")
            quantise(layer.ffn.linear_0, f"{last}.DenseReluDense.wi_0")
            quantise(layer.ffn.linear_0_noact, f"{last}.DenseReluDense.wi_1")
            quantise(layer.ffn.linear_1, f"{last}.DenseReluDense.wo")

    tokenizer = Tokenizer.from_file(weights.with_name("tokenizer.json")).compile()
    tokens = [tokenizer.id_to_token(at) or f"<unused{at}>" for at in range(config["vocab_size"])]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.bos_token = spec.config.decoder_start_token = "<pad>"
    spec.config.layer_norm_epsilon = config["layer_norm_epsilon"]
    spec.validate()
    spec.optimize()
    target.mkdir()
    spec.save(str(target))
