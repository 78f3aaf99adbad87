"""Geriatric syndromes as "ever documented", with the first and last mention."""

from dataclasses import dataclass

from clinic_app.analysis.models import Finding
from clinic_app.analysis.selectors import upheld_findings
from clinic_app.records.models import Patient
from ml_engine.codebook import SYNDROMES, Assertion


@dataclass
class History:
    label: str
    first: Finding
    last: Finding
    note_count: int
    later_denial: Finding | None


class Syndromes:
    def __init__(self, patient: Patient) -> None:
        mentions = (
            upheld_findings()
            .filter(patient=patient, code__in=SYNDROMES)
            .order_by("note__date", "note", "start")
        )
        present: dict[str, list[tuple[int, int]]] = {}
        denied: dict[str, int] = {}
        for pk, note_id, code, assertion in mentions.values_list("pk", "note", "code", "assertion"):
            if assertion == Assertion.PRESENT:
                present.setdefault(code, []).append((pk, note_id))
                denied.pop(code, None)
            elif assertion == Assertion.NEGATED and (code not in present or present[code][-1][1] != note_id):
                denied[code] = pk
        ends = [pk for each in present.values() for pk, _ in (each[0], each[-1])]
        found = Finding.objects.select_related("note").in_bulk([*ends, *denied.values()])
        # A finding can be rewritten between the two queries; the next view of the page has it.
        self.documented = [
            History(
                SYNDROMES[code].label,
                found[each[0][0]],
                found[each[-1][0]],
                len({note_id for _, note_id in each}),
                found.get(denied.get(code)),
            )
            for code, each in present.items()
            if each[0][0] in found and each[-1][0] in found
        ]
        self.only_denied = [
            (SYNDROMES[code].label, found[pk])
            for code, pk in denied.items()
            if code not in present and pk in found
        ]
        self.undocumented = [each.label for code, each in SYNDROMES.items() if code not in present | denied]
