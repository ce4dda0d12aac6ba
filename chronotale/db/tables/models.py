"""Trained risk models, and what they predicted."""

import sqlalchemy as sa

from chronotale.db.tables.columns import KEY, TEXT, key, metadata, owner, utc_now

models = sa.Table(
    "models",
    metadata,
    key(),
    sa.Column("name", TEXT, nullable=False, unique=True),
    sa.Column("who", TEXT, nullable=False),
    sa.Column("at", sa.DateTime, nullable=False),
    sa.Column("report", TEXT, nullable=False),  # JSON
    sa.Column("checksum", TEXT, nullable=False),  # SHA-256 of the report, the settings and the weights
    sa.Column("settings", TEXT, nullable=False),  # JSON: config, tasks, vocabulary, bins and calibration
    sa.Column("weights", sa.LargeBinary, nullable=False),  # safetensors, with the codes' embeddings
)

# The patients that a model saw.
model_patients = sa.Table(
    "model_patients",
    metadata,
    owner("model_key", "models", primary_key=True),
    owner("patient_key", "patients", primary_key=True, index=True),
    sa.Column("split", TEXT, nullable=False),
    sa.Column("label_times", sa.JSON(none_as_null=True)),  # for a model that learned from a file of labels
)

# One run of `predict`.
predictions = sa.Table(
    "predictions",
    metadata,
    key(),
    owner("model_key", "models", index=True),
    sa.Column("at", sa.DateTime, default=utc_now),  # when it began
    sa.Column("job_key", KEY),  # the job that is still writing it; its curves are hidden until this is null
)

# A row holds a whole curve, for a row to each risk would make hundreds a patient.
risk_curves = sa.Table(
    "risk_curves",
    metadata,
    owner("prediction_key", "predictions", primary_key=True),
    owner("patient_key", "patients", primary_key=True, index=True),
    sa.Column("task", TEXT, primary_key=True),
    sa.Column("times", sa.JSON, nullable=False),  # ISO 8601
    sa.Column("risks", sa.JSON, nullable=False),  # pairs of a horizon and its risk at each time
    sa.Column("unknown_share", sa.Double, nullable=False),  # of the patient's events, by the model's codes
)
