"""Searches that keep names out of URLs, and so out of proxies' logs and browsers' histories.

The form is posted, and its results have an address in which the words are encrypted for this session alone.
So paging, sorting and the Back button work as with any link, and nothing is stored.
"""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from clinic_app.core.encryption import decrypt, encrypt

MAX_QUERY_LENGTH = 200


def purpose_for(request: HttpRequest) -> str:
    return f"search {request.session.session_key}"


def to_results(request: HttpRequest, *kept: str) -> HttpResponse:
    """Answers the posted form. `kept` names its other fields, which go into the address as they are."""
    asked = {name: value[:MAX_QUERY_LENGTH] for name in kept if (value := request.POST.get(name))}
    if words := tidied(request.POST.get("q", "")):
        asked["search"] = encrypt(words, purpose_for(request))
    return redirect(f"{request.path}?{urlencode(asked)}")


def searched_for(request: HttpRequest) -> str:
    """No page links with `q`. It is for another system, to open a record by its number."""
    sealed = request.GET.get("search")
    return (sealed and decrypt(sealed, purpose_for(request))) or tidied(request.GET.get("q", ""))


def tidied(words: str) -> str:
    return words.replace("\0", "").strip()[:MAX_QUERY_LENGTH]
