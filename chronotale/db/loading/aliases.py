"""Files records under the patient whom their id stands for: the holder of an MRN, or the survivor of a merge.

A record remembers the id that it came with, so that it moves back if the link is undone.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import sqlalchemy as sa

from chronotale.db.bulk import a_few_at_a_time
from chronotale.db.loading.entities import create_patients, patient_keys
from chronotale.db.loading.namesakes import disagree
from chronotale.db.tables.audit import audit
from chronotale.db.tables.imports import repeats, retractions
from chronotale.db.tables.models import model_patients
from chronotale.db.tables.records import VERSIONS, notes, patient_versions, patients
from chronotale.db.tables.verdicts import verdicts
from chronotale.db.versions import Row, states_of


def misfiled(connection: sa.Connection, source: str) -> dict[str, str]:
    """The ids whose records are not with the patient whom they stand for, each with that patient's id."""
    ours, named = patient_versions, patient_versions.alias()
    of_source = sa.select(patients.c.key).where(patients.c.source == source)
    linked = sa.select(ours.c.patient_key).where(
        ours.c.replaced_by.is_not(None) | ours.c.filed_under.is_not(None)
    )
    by_mrn = sa.select(ours.c.patient_key, named.c.patient_key).where(
        named.c.id == ours.c.mrn, named.c.id != ours.c.id, named.c.patient_key.in_(of_source)
    )
    keys = {
        key
        for query in (linked, by_mrn)
        for row in connection.execute(query.where(ours.c.patient_key.in_(of_source)))
        for key in row
    }
    people = {
        id_: states[-1].values
        for some in a_few_at_a_time(keys)
        for (_, id_), states in states_of(connection, "patients", some).items()
    }
    filed, links = patient_keys(connection, source, people), _links(people)
    wanted = {id_: _followed(id_, links) for id_ in people}
    return {id_: target for id_, target in sorted(wanted.items()) if filed[id_][1] != target}


def _links(people: Mapping[str, Row]) -> dict[str, str]:
    links = {id_: row["replaced_by"] for id_, row in people.items() if row["replaced_by"]}
    holders = defaultdict(list)
    for id_, row in people.items():
        if row["mrn"] in people and row["mrn"] != id_:
            holders[row["mrn"]].append(id_)
    for mrn, ids in holders.items():
        one_holder = len({_followed(id_, links) for id_ in ids}) == 1
        if mrn not in links and one_holder and _may_be(people[mrn], people[min(ids)]):
            links[mrn] = min(ids)
    return links


def _may_be(named: Row, holder: Row) -> bool:
    """An MRN can be another patient's id by chance, so all that is said under it must fit its holder."""
    return not any(
        disagree(named, holder, name) or (name == "born" and named[name] and not holder[name])
        for name in ("name", "sex", "born", "mrn")
    )


def _followed(id_: str, links: Mapping[str, str]) -> str:
    path = [id_]
    while (following := links.get(path[-1])) is not None:
        if following in path:  # each is said to replace the other
            return min(path[path.index(following) :])
        path.append(following)
    return path[-1]


def refile(connection: sa.Connection, source: str, targets: Mapping[str, str]) -> set[int]:
    """Move the records of these ids, and return the keys of the patients who gained or lost any."""
    query = sa.select(*patients.c["id", "key"]).where(patients.c.source == source)
    keys: dict[str, int] = dict(connection.execute(query.where(patients.c.id.in_({*targets.values()}))).all())
    absent = sorted({*targets.values()} - keys.keys())
    keys |= {id_: key for id_, (key, _) in create_patients(connection, source, absent).items()}
    moves = [
        {
            "old": key,
            "was": None if id_ == own else id_,
            "new": keys[targets[id_]],
            "alias": None if id_ == targets[id_] else id_,
        }
        for id_, (key, own) in patient_keys(connection, source, targets).items()
    ]
    for table in (*VERSIONS.values(), retractions, repeats):
        theirs = table.c.filed_under.is_not_distinct_from(sa.bindparam("was", type_=sa.Text))
        move = table.update().where(table.c.patient_key == sa.bindparam("old"), theirs)
        move = move.values(patient_key=sa.bindparam("new"), filed_under=sa.bindparam("alias"))
        connection.execute(move.values(version=_next_version()) if table is notes else move, moves)
    _hand_over(connection, [{"old": each["old"], "new": each["new"]} for each in moves if not each["was"]])
    return {key for each in moves for key in (each["old"], each["new"]) if isinstance(key, int)}


def _next_version() -> sa.ColumnElement[int]:
    """The new patient may have versions of the same note."""
    held = notes.alias()
    latest = sa.select(sa.func.max(held.c.version))
    latest = latest.where(held.c.patient_key == sa.bindparam("new"), held.c.id == notes.c.id)
    return notes.c.version + sa.func.coalesce(latest.scalar_subquery(), 0)


def _hand_over(connection: sa.Connection, merges: Iterable[Mapping[str, object]]) -> None:
    """The survivor takes over people's verdicts, the audit entries and the models that saw the other."""
    seen = model_patients.alias()
    unseen = ~sa.exists().where(
        seen.c.patient_key == sa.bindparam("new"), seen.c.model_key == model_patients.c.model_key
    )
    for table, condition in ((verdicts, sa.true()), (audit, sa.true()), (model_patients, unseen)):
        move = table.update().where(table.c.patient_key == sa.bindparam("old"), condition)
        if merges:
            connection.execute(move.values(patient_key=sa.bindparam("new")), list(merges))
