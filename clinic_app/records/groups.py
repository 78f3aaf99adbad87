"""Diagnosis groups: the shipped table of codes, extended by the site's own lines."""

from dataclasses import dataclass

from clinic_app.records import icd
from clinic_app.records.models import SiteCode


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    icd10: str  # The equivalent category or block, such as "F32" or "F2".


GROUPS = {
    code: Group(icd.name_of("icd10", code), code)
    for code in sorted({row["group"] for row in icd.CODES.values()})
}
SHIPPED = {key: GROUPS[row["group"]] for key, row in icd.CODES.items()}


@dataclass(frozen=True, slots=True)
class DiagnosisGroups:
    by_code: dict[tuple[str, str], Group]

    def of(self, system: str, code: str) -> Group | None:
        """The group of the narrowest line that covers the code."""
        keys = ((system, prefix) for prefix in icd.prefixes_of(system, code))
        return next((self.by_code[key] for key in keys if key in self.by_code), None)


def diagnosis_groups(synthetic: bool) -> DiagnosisGroups:
    own = SiteCode.objects.filter(synthetic=synthetic)
    return DiagnosisGroups(SHIPPED | {(line.system, line.code): GROUPS[line.group] for line in own})
