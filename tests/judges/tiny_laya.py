"""Write a checkpoint of Laya's shape, with tiny random weights. It needs the `laya` extra."""

import json
import string
import sys
from pathlib import Path

import torch
from laya.common import build_model
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import ModernBertConfig, PreTrainedTokenizerFast


def main(folder):
    special = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "cls", "sep", "mask", "unk")}
    vocabulary = {word: n for n, word in enumerate([*special.values(), *string.ascii_lowercase])}
    words = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()  # So a test can count tokens by counting words.
    PreTrainedTokenizerFast(tokenizer_object=words, **special).save_pretrained(folder / "tokenizer")
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    ids = {"pad_token_id": 0, "cls_token_id": 1, "bos_token_id": 1, "sep_token_id": 2, "eos_token_id": 2}
    ModernBertConfig(vocab_size=len(vocabulary), **sizes, **ids).save_pretrained(folder / "encoder")
    config = {"encoder": "tiny", "head_layers": 1, "max_len": 512, "head_max_len": 192}
    (folder / "rl_agent_config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    shapes = build_model(config, str(folder / "encoder"), pretrained=False).state_dict()
    save_file(
        {name: torch.randn(each.shape) / 4 for name, each in shapes.items()}, folder / "model.safetensors"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
