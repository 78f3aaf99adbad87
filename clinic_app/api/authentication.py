from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from clinic_app.accounts.models import User
from clinic_app.accounts.tokens import holder_of


class BearerToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := holder_of(key):
            return user, None
        raise AuthenticationFailed("The token is unknown, revoked or expired.")
