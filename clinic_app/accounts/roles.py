"""What each role may do. A user may hold several roles; teams decide which patients they reach."""

from enum import StrEnum, auto


class Can(StrEnum):
    USE_ACCOUNT = auto()
    VIEW_CHART = auto()
    EDIT_RECORD = auto()
    CORRECT_FINDINGS = auto()
    HANDLE_ALERTS = auto()
    OPEN_IN_EMERGENCY = auto()
    EXPORT = auto()
    MANAGE_MODELS = auto()
    LABEL = auto()
    RESEARCH = auto()
    IMPORT = auto()
    ADMINISTER = auto()


ROLES = {
    "clinician": {
        Can.VIEW_CHART,
        Can.EDIT_RECORD,
        Can.CORRECT_FINDINGS,
        Can.HANDLE_ALERTS,
        Can.OPEN_IN_EMERGENCY,
        Can.EXPORT,
    },
    "expert": {Can.VIEW_CHART, Can.CORRECT_FINDINGS, Can.EXPORT, Can.MANAGE_MODELS, Can.LABEL},
    "researcher": {Can.RESEARCH},
    "administrator": {Can.ADMINISTER, Can.IMPORT, Can.MANAGE_MODELS},
}
