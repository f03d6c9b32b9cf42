"""Download a SmolLM2 or SmolLM3 model and pack it into a Q8_0 GGUF file, without torch.

usage: python smollm_to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct OUT.gguf
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import numpy.typing as npt
from huggingface_hub import hf_hub_download

Q8 = gguf.GGMLQuantizationType.Q8_0
Tensors = Iterator[tuple[str, npt.NDArray[np.float32]]]


def read_text(repo: str, name: str) -> str:
    return Path(hf_hub_download(repo, name)).read_text(encoding="utf-8")


def read_json(repo: str, name: str) -> dict[str, Any]:
    return dict(json.loads(read_text(repo, name)))


def is_smollm3(config: dict[str, Any]) -> bool:
    return bool(config["model_type"] == "smollm3")


def add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: gguf.GGUFWriter, repo: str, config: dict[str, Any]) -> None:
    tokenizer = read_json(repo, "tokenizer.json")
    added = {token["content"]: token for token in tokenizer["added_tokens"]}
    vocab = tokenizer["model"]["vocab"] | {text: token["id"] for text, token in added.items()}
    tokens = sorted(vocab, key=vocab.get)
    added_kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.USER_DEFINED}
    kinds = [added_kinds[added[t]["special"]] if t in added else gguf.TokenType.NORMAL for t in tokens]
    merges = [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe" if is_smollm3(config) else "smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if is_smollm3(config):
        writer.add_chat_template(read_text(repo, "chat_template.jinja"))
    else:
        writer.add_chat_template(read_json(repo, "tokenizer_config.json")["chat_template"])


def read_tensors(repo: str, config: dict[str, Any]) -> Tensors:
    shards = ["model.safetensors"]
    if is_smollm3(config):
        shards = sorted(set(read_json(repo, "model.safetensors.index.json")["weight_map"].values()))
    for shard in shards:
        blob = np.memmap(hf_hub_download(repo, shard), dtype=np.uint8, mode="r")
        start = 8 + int.from_bytes(blob[:8].tobytes(), "little")
        index = json.loads(blob[8:start].tobytes())
        index.pop("__metadata__", None)
        for name, entry in sorted(index.items()):
            if entry["dtype"] != "BF16":
                sys.exit(f"{repo}: cannot convert {name} ({entry['dtype']})")
            low, high = entry["data_offsets"]
            bits = np.array(blob[start + low : start + high]).view(np.uint16).astype(np.uint32) << 16
            yield name, bits.view(np.float32).reshape(entry["shape"])


def add_tensors(writer: gguf.GGUFWriter, tensors: Tensors, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {
        "q_proj": config["num_attention_heads"],
        "k_proj": config["num_key_value_heads"],
    }
    for name, tensor in tensors:
        target = names.get_name(name, try_suffixes=(".weight",))
        if target is None:
            sys.exit(f"cannot convert {name}")
        if heads := rotary_heads.get(name.split(".")[-2]):
            # llama.cpp wants the two rotary halves of each head as adjacent pairs.
            halves = tensor.reshape(heads, 2, -1, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        if tensor.ndim == 1:
            writer.add_tensor(target, tensor)
        else:
            writer.add_tensor(target, gguf.quants.quantize(tensor, Q8), raw_dtype=Q8)


def finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main(repo: str, out: str) -> None:
    config = read_json(repo, "config.json")
    writer = gguf.GGUFWriter(out, "smollm3" if is_smollm3(config) else "llama")
    writer.add_name(repo.split("/")[-1])
    add_architecture(writer, config)
    add_tokenizer(writer, repo, config)
    add_tensors(writer, read_tensors(repo, config), config)
    finish(writer)


if __name__ == "__main__":
    main(*sys.argv[1:])
