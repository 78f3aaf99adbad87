"""A patient with something in every table, each text of which holds one word that can be searched for."""

from types import SimpleNamespace

from django.utils import timezone

from clinic_app.alerts.models import Action
from clinic_app.alerts.services import acknowledge, disclose_answer
from clinic_app.analysis.corrections import Concept, Seen, add_finding
from clinic_app.annotation.models import Item, Occurrence, Project, Sampled, Sign, Survey, Taught
from clinic_app.cohorts.models import Cohort
from clinic_app.crisis.models import Review, SiteConcept
from clinic_app.records.emergencies import open_access
from clinic_app.screening.services import start_rating
from clinic_app.validation.models import Instance, Measurement
from clinic_app.validation.services import request_measuring
from tests.app.crisis.making import add_visit, freeze
from tests.builders import days_ago, make_patient, make_user, run_jobs, write_note


def full_record(team, word, **fields):
    """Returns the patient, and the ids of their things under the names that URLs give them."""
    nurse, expert = team.duty_clinician, make_user("expert", team)
    details = dict.fromkeys(["family_name", "given_name", "ethnicity"], word) | {"number": f"{word}-1"}
    patient = make_patient(team, **details | fields)
    visit = add_visit(patient, 20, "crisis", service=word)
    add_visit(patient, 200, "inpatient", until=190, service=word)
    diagnosis = patient.diagnoses.create(date=days_ago(20), code="F32.1", description=word)
    patient.medications.create(name=word, start=days_ago(20))
    patient.referrals.create(date=days_ago(20), referrer=word, service=word)
    patient.interventions.create(date=days_ago(20), name=word)
    SiteConcept.objects.create(patient=patient, date=days_ago(20), code="C1", name=word)

    write_note(patient, f"{word} reports suicidal ideation with a plan.", days=2, author=word)
    closed = patient.alerts.get()
    action = Action(description=word, owner=nurse, due=days_ago(-1))
    acknowledge(actor=nurse, alert=closed, seen_version=closed.version, what_was_done=word, action=action)
    text = f"{word} attended. Mood is low, says {word}. Reports suicidal ideation to {word}."
    note = write_note(patient, text, visit=visit, author=word)
    add_finding(
        actor=nurse, note=note, seen=Seen(1, 0), words="attended", start=None, concept=Concept("falls")
    )
    questionnaire = start_rating(actor=nurse, patient=patient, whole_bank=False)
    answer = {"questionnaire_id": questionnaire.pk, "code": patient.alerts.last().disclosures.first().code}
    disclose_answer(patient, **answer, sentence=word, actor=nurse)
    access = open_access(actor=make_user("clinician"), patient=patient, reason=word)

    crisis_list = freeze(team)
    Review.objects.create(
        crisis_list=crisis_list, patient=patient, verdict="agree", comment=word, author=nurse
    )

    revision = note.current_revision()
    project = Project.objects.create(name="Labels", synthetic=team.synthetic, created_by=expert)
    item = Item.objects.create(project=project, revision=revision)
    item.sheets.create(labeller=expert)
    sign = Sign.objects.create(synthetic=team.synthetic, key=f"{note.pk:032}", count=1, place_informative=1)
    Occurrence.objects.create(sign=sign, revision=revision, heading=word, text=f"{word} attended.", start=0)
    Sampled.objects.create(
        survey=Survey.objects.get_or_create(synthetic=team.synthetic)[0], revision=revision
    )
    Taught.objects.create(patient=patient)

    cohort = Cohort.objects.create(name="Trial", recruiting=True, owner=make_user("researcher", team))
    about = {"criteria": [], "team_ids": [team.pk], "requested_by": cohort.owner, "state": "finished"}
    cohort.analyses.create(kind="description", **about).members.create(patient=patient, rows=[word])

    ids = {
        "cohort_id": cohort.pk,
        "patient_id": patient.pk,
        "record_id": patient.pk,
        "note_id": note.pk,
        "visit_id": visit.pk,
        "diagnosis_id": diagnosis.pk,
        "period_id": patient.periods.get().pk,
        "alert_id": patient.alerts.get(state="open").pk,
        "action_id": action.pk,
        "correction_id": revision.corrections.get().pk,
        "questionnaire_id": questionnaire.pk,
        "access_id": access.pk,
        "team_id": team.pk,
        "list_id": crisis_list.pk,
        "project_id": project.pk,
        "item_id": item.pk,
        "sign_id": sign.pk,
    }
    patient.refresh_from_db()
    return SimpleNamespace(patient=patient, ids=ids, expert=expert)


def measure_reader_on(*records):
    """Freezes a test set of each patient's first note, labelled as empty, so that all it says is an error."""
    expert, now = records[0].expert, timezone.now()
    Taught.objects.all().delete()
    project = Project.objects.create(
        name="Test", purpose="test", synthetic=False, created_by=expert, frozen_at=now
    )
    for each in records:
        revision = each.patient.notes.earliest("pk").current_revision()
        item = Item.objects.create(project=project, revision=revision, state="settled")
        item.sheets.create(labeller=expert, is_final=True, finished_at=now)
    request_measuring(actor=expert, synthetic=False, version=None)
    run_jobs()
    assert Instance.objects.exists()
    for each in records:
        each.ids["measurement_id"] = Measurement.objects.get().pk
