"""The token file. Only `billtray auth gmail` writes it, so a running daemon can never undo a fresh sign-in."""

import json
from pathlib import Path

from google.oauth2.credentials import Credentials

from billtray.mailbox.failures import down
from billtray.private_files import write_private

SIGN_IN_AGAIN = "Run billtray auth gmail with your OAuth client's JSON file."
_FIELDS = ("refresh_token", "token_uri", "client_id", "client_secret")


def save_token(path: Path, credentials: Credentials) -> None:
    write_private(path, json.dumps({name: getattr(credentials, name) for name in _FIELDS}))


class TokenFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._loaded: tuple[bytes, Credentials] | None = None

    def credentials(self) -> Credentials:
        """The stored credentials. They are cached, with their access token, until the file changes."""
        try:
            saved = self._path.read_bytes()
            if self._loaded is None or self._loaded[0] != saved:
                values = json.loads(saved)
                # Not from_authorized_user_info, which discards token_uri.
                self._loaded = saved, Credentials(None, **{name: values[name] for name in _FIELDS})
        except OSError as error:
            message = f"Cannot read the Gmail token {self._path}: {error.strerror}. {SIGN_IN_AGAIN}"
            raise down(message, needs_person=True) from None
        except (ValueError, KeyError, TypeError):
            raise down(f"The Gmail token {self._path} is damaged. {SIGN_IN_AGAIN}", needs_person=True) from None
        return self._loaded[1]
