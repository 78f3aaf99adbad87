"""The peer baseline: medspaCy's stock pipeline, given the codebook's example wordings as rules.

    python benchmarks/medspacy_baseline.py NOTES.jsonl > ANALYSES.jsonl

It needs `pip install medspacy`, in a virtual environment of its own. Words per CPU-second,
start-up left out, go to standard error.
"""

import csv
import json
import re
import sys
import time
from pathlib import Path

import medspacy
from loguru import logger
from medspacy.ner import TargetRule
from spacy.tokens import Doc

CODEBOOK = Path(__file__).resolve().parents[1] / "ml_engine" / "codebook" / "sa_factors.csv"
FACTORS = {row["code"]: row for row in csv.DictReader(CODEBOOK.read_text(encoding="utf-8").splitlines())}
DENIALS = {
    "suicidal.ideation": "suicidal.denied",
    "homicidal.ideation": "homicidal.denied",
    "thought.hallucinations_unspecified": "thought.hallucinations_denied",
    "thought.auditory_hallucinations": "thought.hallucinations_denied",
    "thought.visual_hallucinations": "thought.hallucinations_denied",
    "thought.delusions_other": "thought.delusions_denied",
    "mood.depressed": "mood.depression_denied",
    "mood.anxious": "mood.anxiety_denied",
}
MORE_WORDINGS = {
    "suicidal.ideation": "suicidal, suicidal ideation, suicidal ideations, suicidal thoughts",
    "suicidal.attempt": "suicide attempt, attempted suicide",
    "homicidal.ideation": "homicidal, homicidal ideation, homicidal ideations",
    "thought.hallucinations_unspecified": "hallucinations",
    "thought.delusions_other": "delusions",
    "consciousness.alert": "alert",
    "orientation.intact": "oriented",
    "falls": "fall, falls, fell, fallen",
    "malnutrition": "malnutrition, malnourished, cachexia, cachectic, failure to thrive",
    "dementia": "dementia, alzheimer, alzheimer's",
    "urinary_control": "urinary incontinence, incontinence, incontinent, suprapubic catheter",
    "fecal_control": "fecal incontinence, bowel incontinence, stool incontinence",
    "visual_impairment": "blind, blindness, poor vision, low vision, vision loss, visual loss",
    "walking_difficulty": "walker, cane, wheelchair, unsteady, bedbound, difficulty walking",
    "pressure_ulcer": "pressure ulcer, pressure sore, decubitus, bedsore",
    "social_support_lack": "lives alone, socially isolated, no family",
    "weight_loss": "weight loss, lost weight, losing weight",
}


def rules() -> list[TargetRule]:
    wordings = {code: set(words.split(", ")) for code, words in MORE_WORDINGS.items()}
    for code, row in FACTORS.items():
        examples = re.findall(r"(?<!\w)'(.+?)'(?!\w)", row["definition"].partition("E.g.")[2])
        wordings.setdefault(code, set()).update([row["label"], *examples])
    return [TargetRule(words, code) for code, each in wordings.items() for words in sorted(each)]


def analysis(doc: Doc) -> dict:
    factors, syndromes = [], []
    for found in doc.ents:
        code, span = found.label_, {"start": found.start_char, "end": found.end_char}
        if found._.is_family or found._.is_hypothetical:
            continue
        if code not in FACTORS:
            assertion = "negated" if found._.is_negated else "present"
            syndromes.append({"code": code, "assertion": assertion, **span})
        elif FACTORS[code]["kind"] != "abnormal" or not (found._.is_negated or found._.is_historical):
            factors.append({"code": code, **span})
        elif found._.is_negated and code in DENIALS:
            factors.append({"code": DENIALS[code], **span})
    return {"factors": factors, "syndromes": syndromes}


if __name__ == "__main__":
    logger.remove()
    nlp = medspacy.load()
    nlp.add_pipe("medspacy_sectionizer")
    nlp.get_pipe("medspacy_target_matcher").add(rules())
    with Path(sys.argv[1]).open(encoding="utf-8") as lines:
        notes = [json.loads(line) for line in lines]
    started = time.process_time()
    for note, doc in zip(notes, nlp.pipe(note["text"] for note in notes), strict=True):
        print(json.dumps({"id": note["id"], **analysis(doc)}))
    words = sum(len(note["text"].split()) for note in notes)
    print(f"{words / (time.process_time() - started):.0f} words per CPU-second", file=sys.stderr)
