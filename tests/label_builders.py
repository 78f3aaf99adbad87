"""Finished labels for tests, without the screens."""

from django.utils import timezone

from clinic_app.annotation.models import Item, Occurrence, Project, Sheet, Sign, SignVerdict
from clinic_app.annotation.sentences import sentences_of


def make_project(expert, purpose="training", **fields):
    return Project.objects.create(
        name=purpose.capitalize(), purpose=purpose, synthetic=expert.synthetic, created_by=expert, **fields
    )


def label_note(project, note, labels=None, **fields):
    """`labels` is like {"low mood": "mood.depressed", "fell": "falls:present"}."""
    revision = note.current_revision()
    spans = [
        [revision.text.index(words), revision.text.index(words) + len(words), label]
        for words, label in (labels or {}).items()
    ]
    item = Item.objects.create(project=project, revision=revision, state=Item.State.SETTLED)
    return Sheet.objects.create(
        item=item,
        labeller=project.created_by,
        spans=spans,
        is_final=True,
        finished_at=timezone.now(),
        **fields,
    )


def make_test_set(expert, labels_by_note, ratings=None):
    """A frozen test set of exactly these notes."""
    project = make_project(expert, "test", frozen_at=timezone.now())
    for note, labels in labels_by_note.items():
        label_note(project, note, labels, rating=(ratings or {}).get(note))
    return project


def judge_sentence(expert, note, words, labels):
    """A verdict on the sign in `note` that holds `words`."""
    revision = note.current_revision()
    sentence = next(each for each in sentences_of(revision) if words in each.text)
    sign, _ = Sign.objects.get_or_create(synthetic=expert.synthetic, key=sentence.key)
    Occurrence.objects.get_or_create(sign=sign, revision=revision, **sentence.as_occurrence())
    sign.verdict = SignVerdict.objects.create(sign=sign, labels=labels, author=expert)
    sign.save()
