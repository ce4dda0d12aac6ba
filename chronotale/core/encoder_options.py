"""The options for training an encoder. They are kept apart from it so that `--help` loads no model code."""

from dataclasses import dataclass
from enum import StrEnum

from chronotale.core.errors import ChronotaleError


class TuningStage(StrEnum):
    """What the layers are fine-tuned on. The first three are from section 6.2 of Olex (2022)."""

    BINARY = "binary"  # does the sentence hold a time?
    BIO = "bio"
    TTYPE = "ttype"
    HEADS = "heads"  # events, negation and time types together
    NONE = "none"


class Features(StrEnum):
    PHRASE = "phrase"
    CONTEXT = "context"  # the phrase, and the words on either side
    ATTENTION = "attention"  # the phrase, and the words that it attends to


class ClassifierKind(StrEnum):
    HEAD = "head"  # the encoder's own linear head
    SVM = "svm"
    CNN = "cnn"


@dataclass(frozen=True, slots=True, kw_only=True)
class TrainingConfig:
    """The encoder that ships has the defaults, but learned from its test split too."""

    base: str = "sentence-transformers/all-MiniLM-L6-v2"
    stages: tuple[TuningStage, ...] = (TuningStage.HEADS,)
    classifier: ClassifierKind = ClassifierKind.HEAD
    features: Features = Features.PHRASE
    epochs: int = 8
    sentences: int = 3000  # model-labelled ones, drawn afresh for each epoch
    trials: int = 3
    keep_test_split: bool = True

    def __post_init__(self) -> None:
        if self.classifier is ClassifierKind.HEAD and self.features is not Features.PHRASE:
            raise ChronotaleError(
                f"Only an SVM or a CNN reads {self.features} features. Add --classifier svm."
            )
