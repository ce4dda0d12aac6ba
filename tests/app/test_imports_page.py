import pytest
from streamlit.testing.v1 import AppTest

from chronotale.core.records import Patient
from chronotale.db.loading import load_records
from chronotale.db.patients import all_patients
from chronotale.db.store import Store


def page(database):
    from chronotale.app.imports_page import imports_page
    from chronotale.db.store import Store

    with Store.open(database) as store:
        imports_page(store)


@pytest.mark.slow
def test_an_admin_takes_an_import_back(tmp_path):
    with Store.open(tmp_path / "test.db", create=True) as store:
        for name in ("kept", "unwanted"):
            load_records(store, "ward", [Patient(id=name)])
        app = AppTest.from_function(page, args=[store.name], default_timeout=60).run()
        assert not app.button
        app.selectbox[0].select(2).run().button[0].click().run()
        assert (list(app.exception), [each.patient.id for each in all_patients(store)]) == ([], ["kept"])
