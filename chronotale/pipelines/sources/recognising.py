"""Decides which readers an input needs."""

from collections.abc import Callable, Sequence
from typing import Protocol

from chronotale.pipelines.common.format_names import SourceFormat
from chronotale.pipelines.sources import custom_tables, fhir, meds, plain_notes
from chronotale.pipelines.sources.documents.reader import plan_cda, plan_documents, plan_feeds
from chronotale.pipelines.sources.files import File
from chronotale.pipelines.sources.mimic import MIMIC
from chronotale.pipelines.sources.omop import OMOP
from chronotale.pipelines.sources.pic import PIC
from chronotale.pipelines.sources.plans import Hints, Plan
from chronotale.pipelines.sources.synthea import SYNTHEA


class _DataSet(Protocol):
    def fit(self, files: Sequence[File]) -> int: ...

    def plan(self, files: Sequence[File], hints: Hints) -> Plan: ...


_DATA_SETS: dict[SourceFormat, _DataSet] = {
    SourceFormat.MIMIC: MIMIC,
    SourceFormat.PIC: PIC,
    SourceFormat.OMOP: OMOP,
    SourceFormat.SYNTHEA: SYNTHEA,
    SourceFormat.MEDS: meds,
}
_LOOSE: dict[SourceFormat, Callable[[Sequence[File], Hints], Plan]] = {
    SourceFormat.FHIR: fhir.plan,
    SourceFormat.HL7: plan_feeds,
    SourceFormat.CDA: plan_cda,
    SourceFormat.TABLE: custom_tables.plan,
    SourceFormat.DOCUMENTS: plan_documents,
    SourceFormat.NOTES: plain_notes.plan,
}


def data_set_in(files: Sequence[File]) -> SourceFormat | None:
    fits = {name: reader.fit(files) for name, reader in _DATA_SETS.items()}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] else None


def plans_for(files: Sequence[File], named: SourceFormat | None, hints: Hints) -> dict[SourceFormat, Plan]:
    """A data set is read alone. A user's own tables, messages and notes may share a folder."""
    named = named or (None if hints.columns else data_set_in(files))
    plans: dict[SourceFormat, Plan]
    if named is SourceFormat.TABLE:
        plans = {named: custom_tables.plan(files, hints, insist=True)}
    elif named:
        plans = {named: (_DATA_SETS[named].plan if named in _DATA_SETS else _LOOSE[named])(files, hints)}
    else:
        plans = {}
        for name, plan in _LOOSE.items():
            plans[name] = plan(files, hints)
            taken = set(plans[name].files)
            files = [file for file in files if file not in taken and not (taken and file.is_paperwork)]
            if name is SourceFormat.FHIR and taken:
                break
    return {name: plan for name, plan in plans.items() if plan.files}
