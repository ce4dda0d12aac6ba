"""Starts the training of a risk model, and its predictions."""

import streamlit as st

from chronotale.app.background import Work
from chronotale.app.jobs_panel import job_button, jobs_panel
from chronotale.app.markup import show, tag
from chronotale.core.risk.data.tasks import shipped_tasks
from chronotale.db.models import model_checksums
from chronotale.db.patients import sources
from chronotale.db.store import Store


def risk_jobs(store: Store) -> None:
    forms, jobs = st.columns(2, gap="large")
    with forms:
        chosen = st.multiselect("Sources", sources(store), placeholder="All")
        show(tag("h2", "Train"))
        name = st.text_input("The new model's name", max_chars=60).strip()
        titles = {name: task.title for name, task in shipped_tasks().items()}
        tasks = st.multiselect("What it predicts", titles, format_func=titles.__getitem__)
        epochs = st.number_input("Epochs", 1, 200, None, placeholder="The default")
        job_button(
            store,
            Work.TRAIN,
            disabled=not (name and tasks),
            name=name,
            tasks=tasks,
            sources=chosen,
            epochs=epochs,
        )
        show(tag("h2", "Predict"))
        model = st.selectbox("Model", list(model_checksums(store)))
        only_changed = st.checkbox("Only patients whose record has changed since their last risks")
        job_button(
            store, Work.PREDICT, disabled=not model, name=model, sources=chosen, only_changed=only_changed
        )
    with jobs:
        jobs_panel(store, [Work.TRAIN, Work.PREDICT])
