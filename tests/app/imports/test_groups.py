import pytest

from clinic_app.records.groups import diagnosis_groups
from clinic_app.records.models import SiteCode


@pytest.mark.parametrize(
    ("system", "code", "icd10"),
    [
        ("icd10", "F32.1", "F32"),
        ("icd10", "F24", "F2"),
        ("icd9", "295.30", "F20"),
        ("icd9", "295.70", "F25"),
        ("icd9", "305.1", "F17"),
        ("snomed", "58214004", "F20"),
        ("snomed", "582140041", None),
        ("icd10", "I10", None),
        ("local", "F32", None),
    ],
)
def test_a_code_finds_its_group(system, code, icd10):
    group = diagnosis_groups(False).of(system, code)
    assert (group and group.icd10) == icd10


def test_a_sites_line_extends_the_table_for_that_site_alone():
    SiteCode.objects.create(system="local", code="DEP", group="F32", synthetic=True)
    assert diagnosis_groups(True).of("local", "DEP").name == "Depressive episode"
    assert diagnosis_groups(False).of("local", "DEP") is None
