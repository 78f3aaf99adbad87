"""Gathering a clinic's signs from a bounded sample of its notes, in steps that let other jobs in."""

from django.db import transaction
from django.db.models import Count, Exists, F, Max, Min, OuterRef, QuerySet
from django.utils import timezone

from clinic_app.analysis.active import active_reader
from clinic_app.analysis.reading import current_revisions
from clinic_app.annotation.datasets import lock_split, trainable_patients
from clinic_app.annotation.labels import label_of
from clinic_app.annotation.models import ORDERINGS, Occurrence, Sampled, Sign, Survey
from clinic_app.annotation.scope import readable_notes
from clinic_app.annotation.sentences import sentences_of
from clinic_app.annotation.signs import SURVEY_SIGNS
from clinic_app.annotation.vocabulary import NO_CATEGORY, category_of
from clinic_app.jobs.models import Priority
from clinic_app.jobs.services import enqueue
from clinic_app.records.bulk import among, insert, insert_values
from clinic_app.records.models import Revision
from clinic_app.vocabulary.selectors import category_names
from ml_engine.reader import Reader
from ml_engine.reader.classifier import Passage
from ml_engine.reader.forms import category_named
from ml_engine.teaching import orderings
from ml_engine.text.language import is_foreign

# The first step is short, since someone is waiting at an empty queue.
NOTES_IN_FIRST_STEP, NOTES_A_STEP, NOTES_A_TRANSACTION = 150, 1000, 50
SIGNS_A_STEP, SIGNS_A_TRANSACTION = 20_000, 1000
# Bounds what one enormous note can add to the sample.
SENTENCES_A_NOTE = 500
# Scatters ids evenly. The notes that come first by it are a sample that changes little as notes are added.
SCATTERED = F("pk") * 2654435761 % 2**32
# The newest notes always have some places, so that wording which has just come up can be taught.
NOTES_FOR_ONE_NEWEST = 20
PLACES = [f"place_{each}" for each in ORDERINGS]


def advance_survey(survey: Survey) -> None:
    newest = Revision.objects.aggregate(newest=Max("pk"))["newest"] or 0
    wanted, held = sample_for(survey), set(survey.sample.values_list("pk", flat=True))
    missing = [each for each in wanted if each not in held]
    step = missing[: NOTES_A_STEP if held else NOTES_IN_FIRST_STEP]
    drop(held.difference(wanted))
    for at in range(0, len(step), NOTES_A_TRANSACTION):
        gather(survey, step[at : at + NOTES_A_TRANSACTION])
    reader = active_reader(survey.synthetic)
    is_done = suggest(survey, reader) and step == missing
    if is_done or not held:
        recount(survey)
        rank(survey)
    unchanged = Survey.objects.filter(pk=survey.pk, notes_wanted=survey.notes_wanted)
    if not (
        is_done
        and unchanged.update(
            finished_at=timezone.now(), newest_revision_id=newest, model_version=reader.version
        )
    ):
        enqueue(SURVEY_SIGNS, {survey.pk: 0}, Priority.LONG)


def sample_for(survey: Survey) -> list[int]:
    notes = readable_notes().filter(patient__in=trainable_patients(survey.synthetic))
    ids = notes.values_list("pk", flat=True)
    newest = list(ids.order_by("-pk")[: survey.notes_wanted // NOTES_FOR_ONE_NEWEST])
    others = ids.exclude(pk__in=newest).order_by(SCATTERED)[: survey.notes_wanted - len(newest)]
    chosen = among("note", [*newest, *others])
    return list(current_revisions().filter(chosen).order_by(SCATTERED).values_list("pk", flat=True))


@transaction.atomic
def drop(revision_ids: set[int]) -> None:
    """A judged sign keeps its occurrences, which hold the words of its lesson."""
    Sampled.objects.filter(among("revision", revision_ids)).delete()
    Occurrence.objects.filter(among("revision", revision_ids), sign__verdict=None).delete()


def gather(survey: Survey, revision_ids: list[int]) -> None:
    found = [
        (revision.pk, sentence.key, sentence)
        for revision in Revision.objects.filter(pk__in=revision_ids).select_related("note")
        if revision.note.is_form or not is_foreign(revision.text)
        for sentence in sentences_of(revision)[:SENTENCES_A_NOTE]
    ]
    keys = {key for _, key, _ in found}
    with transaction.atomic():
        lock_split(survey.synthetic)
        signs = dict(
            Sign.objects.filter(among("key", keys), synthetic=survey.synthetic).values_list("key", "pk")
        )
        insert(new := [Sign(synthetic=survey.synthetic, key=key) for key in sorted(keys - signs.keys())])
        signs |= {sign.key: sign.pk for sign in new}
        Occurrence.objects.filter(revision__in=revision_ids).delete()
        insert_values(
            Occurrence,
            [{"sign_id": signs[key], "revision_id": pk, **each.as_occurrence()} for pk, key, each in found],
        )
        Sampled.objects.bulk_create(
            (Sampled(survey=survey, revision_id=pk) for pk in revision_ids), ignore_conflicts=True
        )


def first_occurrences(**filters: object) -> QuerySet[Occurrence]:
    firsts = Occurrence.objects.filter(**filters).values("sign").annotate(first=Min("pk")).values("first")
    return Occurrence.objects.filter(pk__in=firsts).order_by("sign")


def suggest(survey: Survey, reader: Reader) -> bool:
    """Reads the signs that this reader has not. False if there are more than one step's."""
    unread = first_occurrences(sign__synthetic=survey.synthetic).exclude(sign__model_version=reader.version)
    rows = list(unread.values_list("sign", "heading", "text")[:SIGNS_A_STEP])
    site_names = category_names(survey.synthetic)
    for at in range(0, len(rows), SIGNS_A_TRANSACTION):
        batch = rows[at : at + SIGNS_A_TRANSACTION]
        passages = [Passage(heading, text) for _, heading, text in batch]
        reads, doubts = reader.classifier.read(passages), reader.classifier.doubts(passages)
        signs = []
        for (pk, _, text), read, doubt in zip(batch, reads, doubts, strict=True):
            spans = sorted(
                (each.start, each.end, label_of(each.code, each.assertion)) for each in read.findings
            )
            # Wording that the reader does not know may still be filed by its own label, as in "Mood: blah".
            categories = {category_of(label) for *_, label in spans} or {
                category_named(text.partition(":")[0], site_names) or NO_CATEGORY
            }
            filed = f"|{'|'.join(sorted(categories))}|"
            signs.append(
                Sign(pk, suggestion=spans, doubt=doubt, categories=filed, model_version=reader.version)
            )
        update(survey, signs, ["suggestion", "doubt", "categories", "model_version"])
    return len(rows) < SIGNS_A_STEP


def recount(survey: Survey) -> None:
    signs = Sign.objects.filter(synthetic=survey.synthetic)
    occurrences = Occurrence.objects.filter(sign=OuterRef("pk"))
    signs.filter(~Exists(occurrences), verdicts=None).delete()
    sampled = Occurrence.objects.filter(revision__in=survey.sample.values("pk"))
    counts = dict(sampled.values_list("sign").annotate(Count("pk")))
    stored = signs.values_list("pk", "count")
    update(
        survey,
        [Sign(pk, count=counts.get(pk, 0)) for pk, old in stored if old != counts.get(pk, 0)],
        ["count"],
    )


def rank(survey: Survey) -> None:
    occurrences = first_occurrences(sign__synthetic=survey.synthetic)
    rows = list(occurrences.values_list("sign", "text", "sign__count", "sign__doubt", "sign__verdict"))
    candidates = [
        orderings.Sign(text, count, doubt, bool(verdict)) for _, text, count, doubt, verdict in rows
    ]
    # A judged sign goes first if its verdict is undone.
    signs = [Sign(pk, **dict.fromkeys(PLACES, 0)) for pk, *_ in rows]
    for ordering in orderings.Ordering:
        for place, at in enumerate(orderings.in_order(ordering, candidates), start=1):
            setattr(signs[at], f"place_{ordering}", place)
    update(survey, signs, PLACES)


def update(survey: Survey, signs: list[Sign], fields: list[str]) -> None:
    """As an upsert, which is many times quicker than `bulk_update`."""
    for sign in signs:
        sign.synthetic, sign.key = survey.synthetic, f"#{sign.pk}"
    for at in range(0, len(signs), SIGNS_A_TRANSACTION):
        batch = signs[at : at + SIGNS_A_TRANSACTION]
        Sign.objects.bulk_create(batch, update_conflicts=True, unique_fields=["id"], update_fields=fields)
