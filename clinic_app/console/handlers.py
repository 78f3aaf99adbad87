from datetime import timedelta

from clinic_app.audit import verifying
from clinic_app.audit.seals import seal_log
from clinic_app.console.records import erasing
from clinic_app.jobs.registry import handles
from clinic_app.records.models import Erasure


@handles("seal_audit_log", every=timedelta(minutes=1))
def seal(_: list[int]) -> None:
    seal_log()


@handles("verify_audit_log_daily", every=timedelta(hours=1))
def verify_if_due(_: list[int]) -> None:
    if verifying.is_due():
        verifying.verify()


@handles(verifying.VERIFY)
def verify(_: list[int]) -> None:
    verifying.verify()


@handles(erasing.ERASE)
def erase_patients(erasure_ids: list[int]) -> None:
    for erasure in Erasure.objects.filter(pk__in=erasure_ids):
        erasing.erase(erasure)
