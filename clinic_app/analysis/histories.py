"""The diagnoses and prescriptions that decide which functioning model reads a note."""

from collections.abc import Collection

from clinic_app.records.groups import diagnosis_groups
from clinic_app.records.models import Diagnosis, Medication, Patient
from ml_engine.functioning.cohorts import History
from ml_engine.functioning.estimate import Cohort
from ml_engine.functioning.preprocessing import is_antipsychotic

COHORT_OF_GROUP = {"F20": Cohort.SCHIZOPHRENIA, "F30": Cohort.BIPOLAR, "F31": Cohort.BIPOLAR}
# The paper's cohort is of type I and mixed episodes.
BIPOLAR_TWO = {("icd10", "F31.81"), ("icd9", "296.89"), ("snomed", "83225003")}


def histories_of(patient_ids: Collection[int], synthetic: bool) -> dict[int, History]:
    born = Patient.objects.filter(pk__in=patient_ids).values_list("pk", "birth_date")
    histories, groups = {pk: History(day) for pk, day in born}, diagnosis_groups(synthetic)
    diagnoses = Diagnosis.objects.filter(patient__in=patient_ids, in_error=False)
    for patient, day, system, code in diagnoses.values_list("patient", "date", "system", "code"):
        group = groups.of(system, code)
        if group and group.icd10 in COHORT_OF_GROUP and (system, code) not in BIPOLAR_TWO:
            histories[patient].coded.setdefault(COHORT_OF_GROUP[group.icd10], set()).add(day)
    prescribed = Medication.objects.filter(patient__in=patient_ids, in_error=False)
    for patient, name, start, end in prescribed.values_list("patient", "name", "start", "end"):
        if histories[patient].coded and is_antipsychotic(name):
            histories[patient].antipsychotics.append((start, end))
    return histories
