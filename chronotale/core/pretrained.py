"""Loads a pretrained text encoder from a hub name or a folder."""

import os
from pathlib import Path

from huggingface_hub import try_to_load_from_cache
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import logging

from chronotale.core.errors import ChronotaleError

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SAVED_MODELS = "CHRONOTALE_MODELS"  # a folder that `save_pretrained` filled


def load_pretrained(name: str, *, attention: str = "sdpa") -> tuple[PreTrainedTokenizerBase, PreTrainedModel]:
    """Once a model is downloaded, the hub is not asked again. `attention="eager"` keeps the weights."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    saved = os.environ.get(SAVED_MODELS)
    source = str(Path(saved, name)) if saved and Path(saved, name).is_dir() else name
    try:
        local = Path(source).is_dir() or isinstance(try_to_load_from_cache(name, "model.safetensors"), str)
        tokenizer = AutoTokenizer.from_pretrained(source, local_files_only=local)
        model = AutoModel.from_pretrained(
            source, local_files_only=local, use_safetensors=True, attn_implementation=attention
        )
    except Exception as error:  # the hub, the tokenizer and the weights each fail in types of their own
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ChronotaleError(
            f"Cannot load the model {name}: {cause[:200]}\n"
            "Check its name and the network, or name a folder that holds it as safetensors."
        ) from error
    return tokenizer, model.eval()


def save_pretrained(name: str, folder: Path) -> None:
    tokenizer, model = load_pretrained(name)
    tokenizer.save_pretrained(folder / name)
    model.save_pretrained(folder / name)
