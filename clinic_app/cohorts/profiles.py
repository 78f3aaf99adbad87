"""Symptom profiles in the model registry."""

from functools import lru_cache

from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.cohorts.models import Analysis
from clinic_app.registry import files, services
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.selectors import active_version, versions
from ml_engine.cohorts.report import Report
from ml_engine.cohorts.resemblance import Profile

FILE = "profile.json"
PURPOSE = (
    "Shows in each chart how far a day's findings resemble those of this site's patients with "
    "schizophrenia, major depression or mania. It always divides 100% between the three, whatever the "
    "patient has. It is not a diagnosis."
)


def register(analysis: Analysis, profile: Profile, report: Report) -> ModelVersion:
    """Keeps it without switching it on. The same fit again is the same version."""
    actor, content = analysis.requested_by, profile.to_json()
    if known := versions(Kind.PROFILE, actor.synthetic).filter(sha256=files.hash_of(content)).first():
        return known
    accuracy, diagnoses, factors = report.tables
    lines = [PURPOSE, f"Cohort: {'; '.join(map(str, analysis.rules)) or 'everyone'}.", report.summary]
    lines += [table.method for table in report.tables]
    for name in profile.intercepts:
        for direction in ("for", "against"):
            listed = [
                row for row in factors.rows if (row["diagnosis"], row["direction"]) == (name, direction)
            ]
            lines.append(
                f"{direction.capitalize()} {name.lower()}: {'; '.join(str(row['factor']) for row in listed)}."
            )
    version = services.register(
        Kind.PROFILE,
        {FILE: content},
        synthetic=actor.synthetic,
        method="Multiclass logistic regression",
        data={f"patients with {str(row['diagnosis']).lower()}": row["fitted"] for row in diagnoses.rows},
        figures=accuracy.rows[0],
        card="\n\n".join(lines),
        created_by=actor,
    )
    audit.record(actor, Event.MODEL_TRAINED, model=Kind.PROFILE, version=version.name)
    return version


def in_use(synthetic: bool) -> tuple[ModelVersion, Profile] | None:
    """None until the site has fitted one and switched it on. Raises DamagedModel if its file is lost."""
    version = active_version(Kind.PROFILE, synthetic)
    return (version, loaded(version, version.sha256)) if version else None


@lru_cache(maxsize=2)
def loaded(version: ModelVersion, _sha256: str) -> Profile:
    return Profile.from_json(files.contents(version, FILE))
