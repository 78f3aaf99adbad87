from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.core.exceptions import ValidationError

from clinic_app.accounts.models import User
from clinic_app.accounts.selectors import LOCKED_OUT, is_locked_out
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "The username or password is not right.",
    }

    def clean(self) -> dict[str, Any]:
        named = User.objects.filter(username=self.cleaned_data.get("username", "").lower()).first()
        if named and is_locked_out(named):
            raise ValidationError(LOCKED_OUT)
        try:
            return super().clean()
        except ValidationError:
            # An unknown name is left out of the log: it is often a mistyped password.
            audit.record(named, Event.SIGN_IN_FAILED)
            raise


class CodeField(forms.CharField):
    def __init__(self, label: str, help_text: str = "") -> None:
        attributes = {"autocomplete": "one-time-code", "autocapitalize": "none", "spellcheck": "false"}
        super().__init__(label=label, help_text=help_text, max_length=40, widget=forms.TextInput(attributes))

    def to_python(self, value: str | None) -> str:
        return "".join((value or "").replace("-", " ").lower().split())


class CodeForm(forms.Form):
    code = CodeField("Code", "The six digits that your authenticator app shows, or a recovery code.")

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields["code"].widget.attrs["autofocus"] = True


class SetUpForm(forms.Form):
    code = CodeField("Code", "The six digits that the app now shows for MindChart.")
    present_code = CodeField("Present code", "From the authenticator that this replaces, or a recovery code.")

    def __init__(self, data: Any, *, replacing: bool) -> None:
        super().__init__(data)
        if not replacing:
            del self.fields["present_code"]


class NewPasswordForm(PasswordChangeForm):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["new_password1"].help_text = "At least 12 characters, and not a common password."

    def clean_new_password1(self) -> str:
        if self.cleaned_data["new_password1"] == self.cleaned_data.get("old_password"):
            raise ValidationError("Choose a password that differs from the old one.")
        return self.cleaned_data["new_password1"]


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=365, initial=90)
