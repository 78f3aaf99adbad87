"""A small OpenID Connect provider on loopback, which signs in whoever `claims` says."""

import hashlib
import json
import secrets
import time
from base64 import b64encode, urlsafe_b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

CLIENT_ID, CLIENT_SECRET = "mindchart", "secret-for-tests"
KEY = RSAKey.generate_key(2048, {"kid": "one"})


class Endpoints(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer, url = self.server.issuer, urlsplit(self.path)
        if url.path == "/.well-known/openid-configuration":
            places = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
            self.answer({"issuer": issuer} | {name: f"{issuer}/{path}" for name, path in places.items()})
        elif url.path == "/keys":
            self.answer(KeySet([KEY]).as_dict(private=False))
        else:
            code = secrets.token_hex()
            asked = self.server.codes[code] = dict(parse_qsl(url.query))
            back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
            self.answer({}, 302, Location=back)

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = self.server.codes.pop(sent["code"], {})
        challenge = urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).decode()
        client = b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        if (
            asked.get("code_challenge") != challenge.rstrip("=")
            or self.headers["Authorization"] != f"Basic {client}"
        ):
            return self.answer({"error": "invalid_grant"}, 400)
        now = int(time.time())
        usual = {
            "iss": self.server.issuer,
            "aud": CLIENT_ID,
            "iat": now,
            "exp": now + 60,
            "nonce": asked["nonce"],
        }
        token = jwt.encode({"alg": "RS256", "kid": "one"}, usual | self.server.claims, self.server.key)
        return self.answer({"access_token": "unused", "token_type": "Bearer", "id_token": token})

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def identity_provider(**claims):
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoints) as server:
        server.issuer = f"http://127.0.0.1:{server.server_port}"
        server.codes, server.claims, server.key = {}, claims, KEY
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
