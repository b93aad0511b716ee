"""A stand-in for Microsoft's sign-in service, over TLS on loopback, and a Dovecot that takes its tokens."""

import base64
import hashlib
import json
import secrets
import ssl
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import trustme

from tests.support.dovecot import running_dovecot
from tests.support.servers import serving

CLIENT_ID, SECRET, TENANT = "0b1c2d3e-1111-2222-3333-444455556666", "app-s3cret", "office.example"
PERSON = "ana@office.example"
_PASSDB = """
auth_mechanisms = plain xoauth2
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {path}
}}
"""


def _encoded(value):
    return (
        base64.urlsafe_b64encode(value if isinstance(value, bytes) else json.dumps(value).encode()).decode().strip("=")
    )


class SignInService:
    def __init__(self, ca_file):
        self.ca_file = ca_file
        self.url = None
        self.mailbox = PERSON  # the one that its tokens open
        self.lifetime = 3600
        self.failure = None  # a status and a body to answer every request for a token with
        self.access_tokens, self.refresh_tokens, self.codes = {}, set(), {}
        self.grants = []

    def config(self, **more):
        return {"tenant": TENANT, "client_id": CLIENT_ID, "login_url": self.url, "ca_file": str(self.ca_file), **more}

    def consent(self, link):
        """What a person's browser does with the link. Returns the address at which it ends."""
        asked = dict(parse_qsl(urlsplit(link).query))
        self.codes[code := secrets.token_hex()] = asked
        return f"{asked['redirect_uri']}/?{urlencode({'code': code, 'state': asked['state']})}"

    def revoke(self):
        self.access_tokens.clear()
        self.refresh_tokens.clear()

    def answer(self, path, form):
        base = f"{self.url}/{TENANT}/oauth2/v2.0"
        if not path.startswith(f"/{TENANT}/"):
            return 400, {"error": "invalid_tenant"}
        if path.endswith("openid-configuration"):
            names = {"authorization": "authorize", "token": "token", "device_authorization": "devicecode"}
            endpoints = {f"{name}_endpoint": f"{base}/{end}" for name, end in names.items()}
            return 200, endpoints | {"issuer": f"{self.url}/{TENANT}/v2.0"}
        if path.endswith("devicecode"):
            self.codes["device"] = form
            return 200, {"device_code": "device", "user_code": "ABCD", "verification_uri": self.url, "expires_in": 60}
        return self.failure or self._token(form)

    def _token(self, form):
        self.grants.append(grant := form["grant_type"].rpartition(":")[2])
        asked = self.codes.pop(form.get("code") or form.get("device_code"), {})
        challenge = _encoded(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
        if grant == "client_credentials" and form.get("client_secret") != SECRET:
            return 401, {
                "error": "invalid_client",
                "error_description": "AADSTS7000215: Invalid client secret provided.",
            }
        if not {
            "client_credentials": True,
            "authorization_code": asked.get("code_challenge") == challenge,
            "device_code": bool(asked),
            "refresh_token": form.get("refresh_token") in self.refresh_tokens,
        }[grant]:
            said = f"AADSTS700082: The refresh token has expired due to inactivity. Trace ID: {secrets.token_hex()}"
            return 400, {"error": "invalid_grant", "error_description": said}
        self.access_tokens[token := f"access-{secrets.token_hex()}"] = form.get("scope") or asked["scope"]
        reply = {"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime}
        if grant != "client_credentials":
            self.refresh_tokens = {renewed := f"refresh-{secrets.token_hex()}"}  # each works once
            claims = {"aud": CLIENT_ID, "iss": f"{self.url}/{TENANT}/v2.0", "sub": "1", "preferred_username": PERSON}
            claims |= {"iat": int(time.time()), "exp": int(time.time()) + 3600, "nonce": asked.get("nonce")}
            identity = {"id_token": f"e30.{_encoded(claims)}.", "client_info": _encoded({"uid": "1", "utid": "2"})}
            reply |= {"refresh_token": renewed, "scope": self.access_tokens[token], **identity}
        return 200, reply

    def introspect(self, _, form):
        active = form.get("token") in self.access_tokens
        return 200, {"active": "true" if active else "false", "email": self.mailbox}


def _handler(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
            status, reply = answer(urlsplit(self.path).path, form)
            body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    return Handler


@contextmanager
def running_microsoft(folder):
    """Gives the service, and a Dovecot that asks it about each token."""
    service = SignInService(folder / "login-ca.pem")
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(service.ca_file)
    with ThreadingHTTPServer(("127.0.0.1", 0), _handler(service.answer)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        service.url = f"https://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            with serving(_handler(service.introspect)) as introspection:
                settings = f"introspection_mode = post\nintrospection_url = {introspection}/\n"
                (folder / "oauth2.conf").write_text(f"{settings}active_attribute = active\nactive_value = true\n")
                with running_dovecot(_PASSDB.format(path=folder / "oauth2.conf")) as dovecot:
                    yield service, dovecot
        finally:
            server.shutdown()
