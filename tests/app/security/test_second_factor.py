import time
from io import StringIO

import pytest
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command
from django.urls import reverse

from clinic_app.accounts.models import Authenticator
from clinic_app.accounts.selectors import MAX_FAILED_SIGN_INS
from clinic_app.accounts.services import issue_temporary_password
from clinic_app.audit.models import AuditEntry, Event
from tests.app.security.signing_in import SECOND_STEP, give_password, set_up_app
from tests.builders import make_user, signed_in


@pytest.fixture
def enrolled(clinician):
    app, page = set_up_app(give_password(clinician.username)[0])
    return app, page.context["codes"]


def is_in(client):
    return client.get(reverse("session_state")).json()["user"] is not None


def gets_in(user, code):
    client, _ = give_password(user.username)
    client.post(SECOND_STEP, {"code": code})
    return is_in(client)


def next_code(app):
    return app.at(time.time() + 30)


def test_a_password_alone_opens_nothing_outside_the_demo(clinician):
    client, _ = give_password(clinician.username)
    assert client.get("/").url.startswith(reverse("sign_in"))
    assert client.post(SECOND_STEP, {"code": "000000"}).status_code == 422
    assert (is_in(client), Authenticator.objects.count()) == (False, 0)
    assert is_in(give_password(make_user("clinician", synthetic=True).username)[0])


def test_signing_in_ends_where_the_user_was_going_but_never_off_the_site(clinician, enrolled):
    for code, (asked, reached) in zip(
        enrolled[1], [("/alerts/", "/alerts/"), ("//x.invalid/", "/")], strict=False
    ):
        assert (
            give_password(clinician.username, next=asked)[0].post(SECOND_STEP, {"code": code}).url == reached
        )


def test_each_code_works_once(clinician, enrolled):
    app, codes = enrolled
    for code in (next_code(app), codes[0].upper()):
        assert [gets_in(clinician, code), gets_in(clinician, code)] == [True, False]
    assert not any(gets_in(clinician, code) for code in (app.at(time.time() + 300), "१२३४५६", "\0"))


def test_the_database_holds_no_secret_or_recovery_code(clinician):
    client, _ = give_password(clinician.username)
    offered = client.get(SECOND_STEP).context["secret"].replace(" ", "")
    assert offered not in str(Session.objects.get().get_decoded())
    app, page = set_up_app(client)
    stored = str(Authenticator.objects.values().get())
    assert app.secret == offered
    assert not any(each.replace("-", "") in stored for each in (app.secret, *page.context["codes"]))


def test_guessing_codes_locks_the_account(clinician, enrolled):
    client, _ = give_password(clinician.username)
    for _ in range(MAX_FAILED_SIGN_INS):
        client.post(SECOND_STEP, {"code": "wrong"})
    assert "Too many failed" in client.post(SECOND_STEP, {"code": next_code(enrolled[0])}).text


def test_a_half_finished_sign_in_ends_with_the_password(clinician, enrolled):
    client, _ = give_password(clinician.username)
    issue_temporary_password(actor=None, user=clinician)
    assert client.post(SECOND_STEP, {"code": enrolled[1][0]}).url == reverse("sign_in")


def test_replacing_an_authenticator_takes_one_of_its_codes(clinician, browser, enrolled):
    url, (_, codes) = reverse("replace_authenticator"), enrolled
    assert set_up_app(browser, url, present_code="123456")[1].status_code == 422
    new_app, _ = set_up_app(browser, url, present_code=codes[0])
    assert (gets_in(clinician, codes[1]), gets_in(clinician, next_code(new_app))) == (False, True)


def test_an_administrator_resets_a_lost_authenticator(clinician, browser, administrator, enrolled):
    console = signed_in(administrator)
    password = console.post(reverse("reset_sign_in", args=[clinician.pk])).context["password"]
    assert not is_in(browser)
    assert give_password(clinician.username)[1].context["form"].errors
    assert set_up_app(give_password(clinician.username, password)[0])[1].context["codes"]
    assert console.post(reverse("reset_sign_in", args=[administrator.pk])).status_code == 403


def test_a_command_lets_a_sole_administrator_back_in(administrator):
    set_up_app(give_password(administrator.username)[0])
    for _ in range(MAX_FAILED_SIGN_INS):
        give_password(administrator.username, "wrong")
    call_command("reset_sign_in", administrator.username, stdout=(printed := StringIO()), stderr=StringIO())
    client, _ = give_password(administrator.username, printed.getvalue().strip())
    set_up_app(client)
    assert client.get("/").url == reverse("change_password")
    with pytest.raises(CommandError, match="No active account"):
        call_command("reset_sign_in", "nobody")


@pytest.mark.parametrize(
    ("method", "url", "headers", "stays"),
    [
        ("get", "/alerts/", {}, True),
        ("post", "/account/session/", {"Sec-Fetch-Mode": "cors"}, True),
        ("get", "/news/", {"HX-Request": "true"}, False),
        ("get", "/account/session/", {"Sec-Fetch-Mode": "cors"}, False),
    ],
)
def test_only_a_person_keeps_a_session_alive(browser, settings, monkeypatch, method, url, headers, stays):
    start = time.time()
    monkeypatch.setattr(time, "time", lambda: start + 0.7 * settings.IDLE_SECONDS)
    assert getattr(browser, method)(url, headers=headers).status_code == 200
    monkeypatch.setattr(time, "time", lambda: start + 1.4 * settings.IDLE_SECONDS)
    assert (browser.get("/").status_code == 200) == stays
    assert AuditEntry.objects.filter(event=Event.SIGNED_OUT, detail__cause="idle").exists() != stays
