"""Turn a folder of safetensors into one GGUF file, with numpy alone.

It knows the architectures of the models that convener names: SmolLM2, SmolLM3 and MiniLM.
"""

import base64
import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from ....state.errors import InputError

Quant = gguf.GGMLQuantizationType
Json = dict[str, Any]

# (model_type, size of the vocabulary) -> llama.cpp's name for the way that text is split.
# Any other name would load, and silently split text in another way than the model was trained on.
PRE_TOKENIZERS = {("llama", 49152): "smollm", ("smollm3", 128256): "smaug-bpe"}
ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
    "bert": gguf.MODEL_ARCH.BERT,
}
STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
FOUR_BITS_FROM = 1_000_000_000  # weights; smaller models fall apart at four bits


@dataclass
class Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str
    file: Path
    offset: int

    def rows(self, heads: int) -> Iterator[np.ndarray]:
        """Float32 rows, a slice at a time. With `heads`, in the order that ggml's rotary embedding wants."""
        data = np.fromfile(self.file, STORED_AS[self.dtype], math.prod(self.shape), offset=self.offset)
        if heads:
            data = data.reshape(heads, 2, -1, self.shape[1]).swapaxes(1, 2)
        for part in np.array_split(data.reshape(self.shape), math.ceil(self.shape[0] / 512)):
            # numpy has no bfloat16, which is the upper half of a float32.
            yield (part.astype("<u4") << 16).view("<f4") if self.dtype == "BF16" else part.astype("<f4")


def check(config: Json, name: str) -> None:
    """Refuse a model that cannot be converted, before its weights are downloaded."""
    kind = config.get("model_type")
    if kind != "bert" and (kind, config.get("vocab_size")) not in PRE_TOKENIZERS:
        raise InputError(f"Only SmolLM models can be converted, and {name} is none. Name a GGUF build of it.")


def convert(folder: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    config, tokenizer = _load(folder / "config.json"), _load(folder / "tokenizer.json")
    check(config, str(folder))
    architecture = ARCHITECTURES[config["model_type"]]
    is_embedder = architecture == gguf.MODEL_ARCH.BERT
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    if is_embedder:
        _describe_embedder(writer, config, tokenizer)
    else:
        _describe_chat_model(writer, config, tokenizer, folder)

    tensors = [t for t in _tensors(folder) if "pooler" not in t.name and "position_ids" not in t.name]
    weights = sum(math.prod(tensor.shape) for tensor in tensors)
    usual = Quant.F16 if is_embedder else Quant.Q4_0 if weights >= FOUR_BITS_FROM else Quant.Q8_0
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{usual.name}"])
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for tensor in tensors:
        if "word_embeddings" in tensor.name:  # padded beyond the vocabulary
            tensor.shape = (len(tokenizer["model"]["vocab"]), tensor.shape[1])
        quant = _precision(tensor, usual)
        size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, quant))
        name = names.get_name(tensor.name, (".weight", ".bias")) or tensor.name
        writer.add_tensor_info(name, tensor.shape, np.dtype("<f4"), size, raw_dtype=quant)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    rotary = {"q_proj": config["num_attention_heads"], "k_proj": config.get("num_key_value_heads", 0)}
    for done, tensor in enumerate(tensors, 1):
        rows = tensor.rows(rotary.get(tensor.name.split(".")[-2], 0))
        writer.write_tensor_data(np.concatenate([gguf.quantize(r, _precision(tensor, usual)) for r in rows]))
        progress(done, len(tensors))
    writer.close()


def _load(path: Path) -> Json:
    return json.loads(path.read_text("utf-8"))


def _tensors(folder: Path) -> Iterator[Tensor]:
    for path in sorted(folder.glob("model*.safetensors")):
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(length))
        for name, entry in header.items():
            if name != "__metadata__":
                yield Tensor(
                    name, tuple(entry["shape"]), entry["dtype"], path, 8 + length + entry["data_offsets"][0]
                )


def _precision(tensor: Tensor, usual: Quant) -> Quant:
    if len(tensor.shape) == 1 or "position_embeddings" in tensor.name or "token_type" in tensor.name:
        return Quant.F32
    return Quant.Q8_0 if "embed_tokens" in tensor.name else usual


def _describe_chat_model(writer: gguf.GGUFWriter, config: Json, tokenizer: Json, folder: Path) -> None:
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    ids, kinds = dict(tokenizer["model"]["vocab"]), {}
    for token in tokenizer["added_tokens"]:
        ids[token["content"]] = token["id"]
        kinds[token["content"]] = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
    vocabulary = sorted(ids, key=ids.__getitem__)
    settings = _load(folder / "tokenizer_config.json")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(PRE_TOKENIZERS[config["model_type"], config["vocab_size"]])
    writer.add_token_list(vocabulary)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in vocabulary])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(
        settings.get("chat_template") or (folder / "chat_template.jinja").read_text("utf-8")
    )


def _describe_embedder(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])

    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    kinds = dict.fromkeys(special, gguf.TokenType.CONTROL) | {"<unk>": gguf.TokenType.UNKNOWN}
    writer.add_tokenizer_model("t5")  # llama.cpp's name for a unigram tokenizer
    writer.add_tokenizer_pre("default")
    writer.add_token_list([token for token, _ in vocabulary])
    writer.add_token_scores([float(score) for _, score in vocabulary])
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token, _ in vocabulary])
    writer.add_precompiled_charsmap(base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"]))
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    writer.add_bos_token_id(special["<s>"])
    writer.add_eos_token_id(special["</s>"])
    writer.add_sep_token_id(special["</s>"])
    writer.add_unk_token_id(special["<unk>"])
    writer.add_add_bos_token(True)
    writer.add_add_eos_token(True)
