from typing import Any

from django import template

from clinic_app.accounts.models import User
from clinic_app.audit.models import Verification
from clinic_app.records.emergencies import accesses_known_to

register = template.Library()


@register.inclusion_tag("console/audit/attention.html")
def needs_attention(user: User) -> dict[str, Any]:
    return {
        "unreviewed": accesses_known_to(user).filter(verdict="").count(),
        "check": Verification.objects.order_by("pk").last(),
    }
