"""Fitting a set of forms to rated people."""

from collections import Counter
from collections.abc import Sequence

from ml_engine.screener import ScreenerError
from ml_engine.screener.bank import Bank
from ml_engine.screener.formset import Audience, Card, FormSet, Method, Stage
from ml_engine.screener.ratings import DIAGNOSES, MOOD, STAGES, Person, Sample, Spans, rated_items
from ml_engine.screener.sequential import fit_sequential
from ml_engine.screener.walk import Form

FEWEST_TO_FIT = 2
FEWEST_TO_VALIDATE = 10
# Some people are rated in remission, so not everyone with a psychotic illness shows it.
PSYCHOTIC_SHARE = 0.75
PSYCHOTIC_COMPARISON = "bipolar disorder or depression with psychosis"
UNKNOWN_COMPARISON = "mood disorders not known to be psychotic"


def train(
    people: Sequence[Person],
    bank: Bank,
    *,
    source: str,
    method: Method = Method.SEQUENTIAL,
    psychotic_comparison: bool = False,
) -> FormSet:
    """The forms alone. `study.validated` adds the figures without which they give no result in a clinic."""
    check_sample(people, bank, FEWEST_TO_FIT, psychotic_comparison=psychotic_comparison)
    counts = Counter(each.diagnosis for each in people)
    card = Card(
        method,
        source,
        {diagnosis: counts[diagnosis] for diagnosis in DIAGNOSES},
        PSYCHOTIC_COMPARISON if psychotic_comparison else UNKNOWN_COMPARISON,
        psychotic_comparison,
        bank.version,
    )
    spans = rated_items(people, bank.spans)
    forms = FormSet(card, spans, [item for item in spans if bank.items[item].question], {})
    for audience in Audience:
        if items := items_for(forms, audience):
            samples = {stage: Sample.of(people, items, stage) for stage in STAGES}
            forms.stages[audience] = {
                stage: Stage(fit_forms(sample, stage, method))
                for stage, sample in samples.items()
                if sample.smaller_group
            }
    return forms


def check_sample(people: Sequence[Person], bank: Bank, fewest: int, *, psychotic_comparison: bool) -> None:
    mood = [each for each in people if each.diagnosis in MOOD]
    if min(len(mood), len(people) - len(mood)) < fewest:
        raise ScreenerError(
            f"It takes {fewest} or more people in each group. There are {len(people) - len(mood)} with"
            f" schizophrenia or schizoaffective disorder and {len(mood)} with bipolar disorder or depression."
        )
    if not rated_items(people, bank.spans):
        raise ScreenerError("No item of the bank is rated for more than half of these people.")
    psychotic = sum(bank.shows_psychosis(each.answers) for each in mood)
    if psychotic_comparison and psychotic < PSYCHOTIC_SHARE * len(mood):
        raise ScreenerError(
            f"Only {psychotic} of the {len(mood)} people with a mood disorder have a psychotic symptom rated,"
            " so they cannot be described as a psychotic comparison group."
        )


def items_for(forms: FormSet, audience: str) -> Spans:
    if audience == Audience.CLINICIAN:
        return forms.spans
    return {item: forms.spans[item] for item in forms.patient_items}


def fit_forms(sample: Sample, stage: str, method: str, seed: int = 0) -> list[Form]:
    if method == Method.SEQUENTIAL:
        return [fit_sequential(sample)]
    # Imported here because scikit-learn takes longer to load than the default method takes to fit.
    from ml_engine.screener.forests import FORMS_A_STAGE, fit_tree_forms

    return list(fit_tree_forms(sample, FORMS_A_STAGE[stage], seed=seed))
