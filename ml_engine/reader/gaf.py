"""The Global Assessment of Functioning score that a note states for the patient now."""

import re
from collections.abc import Iterator, Sequence

from ml_engine.reader.analysis import StatedGaf
from ml_engine.text import Sentence

CUE = re.compile(r"(?i)\b(?:m?gaf|axis\s+(?:v|5)|global\s+assessment\s+of\s+function(?:ing)?)(?![a-z])")
SCORE = re.compile(
    r"""(?ix) (?<![\d.]) (?<!\d[/-]) (\d{1,3}) (?: \s* (?:-|–|to) \s* (\d{1,3}) )? (?: \s?/\s?(?:100|\d\d) )?
    (?! \d | [./-]\d | \s* (?:mg|%|years?|months?|weeks?|days?|points?|st|nd|rd|th)\b )"""  # noqa: RUF001
)
NOT_NOW = re.compile(
    r"(?i)\b(?:highest|best|lowest|past|last|previous(?:ly)?|prior|premorbid|baseline|ago|goal|target|from"
    r"|if|below|above|under|over|in\s+(?:19|20)\d\d)\b"
)
NOW = re.compile(r"(?i)\b(?:current(?:ly)?|now|today|present|discharge)\b")
EARLIER = re.compile(r"(?i)\b(?:admission|admit\w*|intake|initial\w*)\b")
NO_SCORE = re.compile(r"(?i)\b(?:deferred|unknown|indeterminate|not|unable|n/a)\b")
CLAUSE_BREAK = re.compile(r"(?i)[,;(\n]|\b(?:and|with|to|but|while)\b")
# A score is looked for this far after its cue, and only before the next measure's name.
REACH = 120
OTHER_MEASURE = re.compile(r"(?i)\b(?:phq|gad|cgi|mmse|moca|ham|ymrs|bprs|whodas|axis\s+i|bp|aged?\b)")
LONGEST_LEAD = 50


def stated_gaf(text: str, sentences: Sequence[Sentence]) -> StatedGaf | None:
    """A score called current beats a plain one, which beats the admission's. Among equals the last wins."""
    if not CUE.search(text):
        return None
    ranked = [score for sentence in sentences for score in scores_in(text, sentence)]
    return max(ranked, key=lambda score: (score[0], score[1].start))[1] if ranked else None


def scores_in(text: str, sentence: Sentence) -> Iterator[tuple[int, StatedGaf]]:
    cue = CUE.search(text, sentence.start, sentence.end)
    if not cue and not CUE.search(sentence.label):
        return
    start = cue.end() if cue else sentence.start
    end = min(sentence.end, start + REACH)
    if other := OTHER_MEASURE.search(text, start, end):
        end = other.start()
    scores = list(SCORE.finditer(text, start, end))
    if (
        not scores
        or scores[0].start() - start > LONGEST_LEAD
        or NO_SCORE.search(text, start, scores[0].start())
    ):
        return
    opening = max(sentence.start, start - LONGEST_LEAD)
    for index, (score, clause) in enumerate(zip(scores, clauses(text, scores, opening, end), strict=True)):
        low, high = int(score[1]), int(score[2] or score[1])
        # "From 30 to 55" is a change and not a band.
        is_change = bool(score[2]) and clause.partition(score[0])[0].rstrip().lower().endswith("from")
        value = high if is_change else (low + high) // 2
        is_now = is_change or bool(NOW.search(clause))
        is_unexplained = (index > 0 or not cue) and not is_now and not follows_cue(text, start, score)
        if 1 <= value <= 100 and not is_unexplained and (is_now or not NOT_NOW.search(clause)):
            is_earlier = EARLIER.search(clause) or sentence.section == "admission state"
            rank = 2 if is_now else 0 if is_earlier else 1
            yield rank, StatedGaf(value, score.start(), score.end(), sentence.start, sentence.end)


def follows_cue(text: str, start: int, score: re.Match[str]) -> bool:
    return bool(CUE.search(text, max(start, score.start() - 12), score.start()))


def clauses(text: str, scores: list[re.Match[str]], start: int, end: int) -> list[str]:
    """The words that belong to each score. Those between two scores divide at the last break."""
    cuts = [start]
    for score, following in zip(scores, scores[1:], strict=False):  # noqa: RUF007
        breaks = list(CLAUSE_BREAK.finditer(text, score.end(), following.start()))
        cuts.append(breaks[-1].start() if breaks else score.end())
    return [text[begin:stop] for begin, stop in zip(cuts, [*cuts[1:], end], strict=True)]
