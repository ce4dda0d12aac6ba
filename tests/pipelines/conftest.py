"""Fixtures for the pipelines' tests."""

import pytest


@pytest.fixture(scope="session")
def cluster():
    """A Dask cluster of two processes on this machine. One that is killed is started again."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        worker_dashboard_address="127.0.0.1:0",
    ) as started:
        yield started
