"""Download SmolVLM and pack it into two GGUF files, the language model and the vision part, without torch.

usage: python smolvlm_to_gguf.py HuggingFaceTB/SmolVLM-256M-Instruct MODEL.gguf VISION.gguf

Pictures are scaled to one tile of 512 pixels. The model's own setting, up to 17 tiles, is too slow for tests.
"""

import sys
from typing import Any

import gguf
import numpy as np
from smollm_to_gguf import add_architecture, add_tensors, add_tokenizer, finish, read_json, read_tensors

TEXT = "model.text_model."


def write_language_model(repo: str, config: dict[str, Any], out: str) -> None:
    text = config["text_config"]
    vocab = {token["content"]: token["id"] for token in read_json(repo, "tokenizer.json")["added_tokens"]}
    writer = gguf.GGUFWriter(out, "llama")
    add_architecture(writer, text)
    add_tokenizer(writer, repo, text | {"eos_token_id": vocab["<end_of_utterance>"]})
    tensors = read_tensors(repo, config)
    own = ((name.replace(TEXT, "model."), it) for name, it in tensors if name.startswith((TEXT, "lm_head")))
    add_tensors(writer, own, text)
    finish(writer)


def write_vision_part(repo: str, config: dict[str, Any], out: str) -> None:
    vision, preprocessor = config["vision_config"], read_json(repo, "preprocessor_config.json")
    writer = gguf.GGUFWriter(out, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_preproc_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(vision["intermediate_size"])
    writer.add_vision_block_count(vision["num_hidden_layers"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(preprocessor["image_mean"])
    writer.add_vision_image_std(preprocessor["image_std"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, vision["num_hidden_layers"])
    for name, tensor in read_tensors(repo, config):
        if name.startswith(("model.vision_model.", "model.connector.")):
            target = names.get_name(name, try_suffixes=(".weight", ".bias"))
            writer.add_tensor(target or sys.exit(f"{repo}: cannot convert {name}"), tensor.astype(np.float32))
    finish(writer)


def main(repo: str, model: str, vision: str) -> None:
    config = read_json(repo, "config.json")
    write_language_model(repo, config, model)
    write_vision_part(repo, config, vision)


if __name__ == "__main__":
    main(*sys.argv[1:])
