"""Loads a pretrained text encoder from a hub name or a folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from huggingface_hub import try_to_load_from_cache
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import logging

from chronotale.core.errors import ChronotaleError

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SAVED_MODELS = "CHRONOTALE_MODELS"  # a folder that `save_pretrained` filled


def load_pretrained(name: str, *, attention: str = "sdpa") -> tuple[PreTrainedTokenizerBase, PreTrainedModel]:
    """Once a model is downloaded, the hub is not asked again. `attention="eager"` keeps the weights."""
    with _loading(name) as source:
        local = Path(source).is_dir() or isinstance(try_to_load_from_cache(name, "model.safetensors"), str)
        tokenizer = AutoTokenizer.from_pretrained(source, local_files_only=local)
        model = AutoModel.from_pretrained(
            source, local_files_only=local, use_safetensors=True, attn_implementation=attention
        )
    return tokenizer, model.eval()


def load_sentence_encoder(name: str, revision: str = "") -> "tuple[SentenceTransformer, str]":
    """The model with its makers' own pooling, and its commit on the hub. A folder has no commit."""
    from sentence_transformers import SentenceTransformer

    def cached(file: str) -> object:
        return try_to_load_from_cache(name, file, revision=revision or None)

    with _loading(name) as source:
        is_folder = Path(source).is_dir()
        # For a model with no modules.json, the cache remembers that there is none.
        local = is_folder or (isinstance(cached("model.safetensors"), str) and bool(cached("modules.json")))
        model = SentenceTransformer(
            source,
            device="cpu",
            revision=None if is_folder else revision or None,
            local_files_only=local,
            model_kwargs={"use_safetensors": True},
        )
    return model, "" if is_folder else Path(str(cached("config.json"))).parent.name


def save_pretrained(name: str, folder: Path) -> None:
    """With its pooling, so that either loader can read it."""
    load_sentence_encoder(name)[0].save(str(folder / name), create_model_card=False)


@contextmanager
def _loading(name: str) -> Iterator[str]:
    """Gives the name or the saved folder to load from, and words any failure for the user."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    saved = os.environ.get(SAVED_MODELS)
    try:
        yield str(Path(saved, name)) if saved and Path(saved, name).is_dir() else name
    except Exception as error:  # the hub, the tokenizer and the weights each fail in types of their own
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ChronotaleError(
            f"Cannot load the model {name}: {cause[:200]}\n"
            "Check its name and the network, or name a folder that holds it as safetensors."
        ) from error
