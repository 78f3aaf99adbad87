"""Sets of diagnosis codes, as code_sets.toml gives them."""

import tomllib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from django.db.models import Q, QuerySet

from clinic_app.records.bulk import among
from clinic_app.records.groups import DiagnosisGroups, diagnosis_groups
from clinic_app.records.models import Diagnosis


@dataclass(frozen=True)
class CodeSet:
    label: str = ""
    groups: Sequence[str] = ()
    icd10: Sequence[str] = ()
    icd9: Sequence[str] = ()
    snomed: Sequence[str] = ()
    unless: Sequence[str] = ()

    def holds(self, system: str, code: str, groups: DiagnosisGroups) -> bool:
        group = groups.of(system, code)
        is_grouped = group is not None and group.icd10 in self.groups
        if system not in ("icd10", "icd9"):
            return is_grouped or (system == "snomed" and code in self.snomed)
        is_listed = code.startswith(tuple(getattr(self, system)))
        return (is_grouped or is_listed) and not code.startswith(tuple(self.unless))


SETS = {
    section: {name: CodeSet(**given) for name, given in sets.items()}
    for section, sets in tomllib.loads(Path(__file__).with_name("code_sets.toml").read_text("utf-8")).items()
}
READY, CONFLICTS = SETS["ready"], SETS["conflicts"]
OFFERED = READY | SETS["published"]
SYNDROME_CODES = SETS["syndromes"] | {"dementia": READY["dementia"]}


class Coding:
    """The codes that a clinic has used. They are few, so sets are matched to them here and not in SQL."""

    def __init__(self, synthetic: bool, **narrowing: object) -> None:
        self.synthetic, self.diagnoses = synthetic, Diagnosis.objects.filter(**narrowing)

    @cached_property
    def groups(self) -> DiagnosisGroups:
        return diagnosis_groups(self.synthetic)

    @cached_property
    def in_use(self) -> list[tuple[str, str]]:
        return list(self.diagnoses.values_list("system", "code").distinct())

    def diagnoses_in(self, *sets: CodeSet) -> QuerySet[Diagnosis]:
        by_system = defaultdict(list)
        for system, code in self.in_use:
            if any(each.holds(system, code, self.groups) for each in sets):
                by_system[system].append(code)
        wanted = Q(pk__in=[])
        for system, codes in by_system.items():
            wanted |= Q(among("code", codes), system=system)
        return self.diagnoses.filter(wanted, in_error=False)

    def patients_in(self, sets: Mapping[str, CodeSet]) -> dict[str, set[int]]:
        """Everyone who has ever had a diagnosis in each set."""
        by_code = defaultdict(list)
        diagnoses = self.diagnoses_in(*sets.values())
        for system, code, patient in diagnoses.values_list("system", "code", "patient"):
            by_code[system, code].append(patient)
        return {
            name: {
                one for key, patients in by_code.items() if each.holds(*key, self.groups) for one in patients
            }
            for name, each in sets.items()
        }
