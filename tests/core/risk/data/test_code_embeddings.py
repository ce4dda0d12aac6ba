from dataclasses import replace

import pytest
import torch

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.code_embeddings import TextEncoder
from chronotale.core.risk.training.training import prepared

pytestmark = pytest.mark.slow

TEXTS = ["gout", "acute kidney failure"]


def test_descriptions_are_pooled_as_the_encoders_makers_say(tmp_path):
    """This encoder takes its first token, as BGE does."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *" ".join(TEXTS).split()]
    tokenizer = BertTokenizer(vocab={word: number for number, word in enumerate(words)})
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    bert = BertModel(BertConfig(vocab_size=len(words), **sizes)).eval()
    for part in (tokenizer, bert):
        part.save_pretrained(tmp_path / "bert")
    modules = [Transformer(str(tmp_path / "bert")), Pooling(8, "cls")]
    SentenceTransformer(modules=modules).save(str(tmp_path / "encoder"), create_model_card=False)

    config = RiskConfig(encoder=str(tmp_path / "encoder"))
    layers = [bert(**tokenizer(text, return_tensors="pt")).last_hidden_state[0] for text in TEXTS]
    torch.testing.assert_close(TextEncoder(config)(TEXTS), torch.stack([each[0] for each in layers]))
    as_in_format_1 = TextEncoder(replace(config, embeddings="mean"))
    torch.testing.assert_close(as_in_format_1(TEXTS), torch.stack([each.mean(0) for each in layers]))


def test_a_models_config_holds_its_encoders_commit(cohort):
    config, _ = prepared(cohort[:2], RiskConfig(), TextEncoder(RiskConfig()))
    assert len(bytes.fromhex(config.encoder_revision)) == 20
