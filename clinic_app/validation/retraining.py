"""Teaching the reader the site's labels and corrections. Only workers import this."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from clinic_app.annotation.datasets import take_training_set
from clinic_app.core.errors import Refusal
from clinic_app.registry.files import local_folder
from clinic_app.registry.models import Kind, ModelVersion, TrainingRun
from clinic_app.registry.runs import Progress, part_of, share_first
from clinic_app.registry.selectors import active_version
from clinic_app.registry.services import register
from clinic_app.validation.basis import basis_of
from clinic_app.validation.measuring import measure_reader, measure_versions
from clinic_app.validation.selectors import system_of
from clinic_app.validation.services import FULL, METHODS
from clinic_app.vocabulary.selectors import current_site_factors
from ml_engine.reader import SHIPPED_MODEL, Reader
from ml_engine.teaching import TeachingError
from ml_engine.teaching.full import full_fine_tune
from ml_engine.teaching.quick import quick_update

CARD = Path(__file__).with_name("card.txt").read_text(encoding="utf-8")
FINE_TUNED, AS_SHIPPED = "fine-tuned here", "as shipped"


def retrain(run: TrainingRun, progress: Progress) -> ModelVersion:
    """The candidate is measured before it is kept, so a cancelled run leaves nothing behind."""
    synthetic, is_full = run.synthetic, run.options["method"] == FULL
    progress("Gathering labels and corrections", 0)
    taught, site_factors = take_training_set(synthetic), current_site_factors(synthetic)
    if not taught.lessons:
        raise Refusal("There is nothing to learn from yet. Label some signs or notes, or correct findings.")
    active, basis = active_version(Kind.READER, synthetic), basis_of(synthetic)
    # Every lesson is taught afresh, so the only thing to carry over is an earlier fine-tune's encoder.
    tuned = active if active and active.data["encoder"] == FINE_TUNED and not is_full else None
    teach: Any = full_fine_tune if is_full else quick_update
    with TemporaryDirectory() as scratch:
        base, folder = local_folder(tuned) if tuned else SHIPPED_MODEL, Path(scratch, "pack")
        try:
            pack = teach(base, taught.lessons, site_factors, folder, share_first(part_of(progress, 0, 0.7)))
        except TeachingError as error:
            raise Refusal(str(error)) from error
        result = measure_reader(Reader(folder), basis, part_of(progress, 0.7, 0.85, "The candidate"))
        measure_versions([active], basis, part_of(progress, 0.85, 0.99, "The reader in use"))
        progress("Storing the candidate", 0.99)
        report = result.measurement.report
        version = register(
            Kind.READER,
            folder,
            synthetic=synthetic,
            method=METHODS[run.options["method"]],
            data={
                "labelled_signs": len(taught.from_signs),
                "sentences_of_labelled_notes": len(taught.from_notes),
                "corrections": len(taught.from_corrections),
                "own_factors": ", ".join(f.label for f in site_factors if f.code in pack.site_codes)
                or "none",
                "encoder": FINE_TUNED if is_full or tuned else AS_SHIPPED,
            },
            figures={name: report[name] for name in ("notes", "all_factors", "checks") if report},
            card=CARD,
            created_by=run.requested_by,
        )
    result.keep(system_of(version))
    return version
