"""The labels that a note starts from, in a project that is not blind."""

from clinic_app.analysis.concepts import GAF
from clinic_app.analysis.models import Reading
from clinic_app.annotation.labels import Labels, Span, label_of
from clinic_app.annotation.models import Sign
from clinic_app.annotation.sentences import sentences_of
from clinic_app.annotation.vocabulary import MAX_SPANS, offered_labels
from clinic_app.records.bulk import among
from clinic_app.records.models import Revision


def suggestions_for(revision: Revision, synthetic: bool) -> Labels:
    """The reader's findings, but for a sentence that an expert has judged as a sign: there, the verdict."""
    reading = Reading.objects.filter(revision=revision).first()
    evidence = reading.evidence if reading else []
    spans = {Span(each.start, each.end, label_of(each.code, each.assertion)) for each in evidence}
    sentences = sentences_of(revision)
    signs = Sign.objects.filter(among("key", {each.key for each in sentences}), synthetic=synthetic)
    verdicts = dict(signs.filter(verdict__isnull=False).values_list("key", "verdict__labels"))
    for sentence in sentences:
        if (labels := verdicts.get(sentence.key)) is not None:
            read = {span for span in spans if sentence.start <= span.start < sentence.end}
            spans -= {span for span in read if span.label not in labels}
            missed = set(labels) - {span.label for span in read}
            spans |= {Span(sentence.start, sentence.end, label) for label in missed}
    offered = offered_labels(synthetic)
    stated_gaf = next((each.value for each in evidence if each.code == GAF), None)
    return Labels(
        tuple(sorted(span for span in spans if span.label in offered)[:MAX_SPANS]), None, stated_gaf
    )
