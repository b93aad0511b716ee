"""What all sections of the config share: durations, zones, paths and secrets."""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, get_args
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import durationpy
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    SecretStr,
    ValidationInfo,
    model_validator,
)


def _duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    if not isinstance(value, str) or not re.fullmatch(r"(\d+(\.\d+)? ?(ms|s|m|h|d|w) ?)+", value):
        raise ValueError(f'{value!r} is not a duration; write it like "5s", "30m", "1h" or "3d"')
    duration: timedelta = durationpy.from_str(value.replace(" ", ""))
    return duration


def _above_zero(value: timedelta) -> timedelta:
    if not value:
        raise ValueError("must be longer than zero")
    return value


def _zone(value: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(value))
    except (KeyError, ValueError, OSError):
        raise ValueError(f'{value!r} is not a known timezone; use a name like "Asia/Manila"') from None


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    """Resolves a relative path against the config's folder, so that it means the same under systemd."""
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("must be an address that starts with http:// or https://")
    try:
        _ = parts.port
    except ValueError:
        raise ValueError("has no valid port; write it like http://host:8080") from None
    return url


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}; put it in 'single quotes'") from None
    return pattern


OneOrSeveral = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
Duration = Annotated[timedelta, BeforeValidator(_duration)]
Interval = Annotated[Duration, AfterValidator(_above_zero)]
Zone = Annotated[ZoneInfo, BeforeValidator(_zone)]
ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
Pattern = Annotated[str, AfterValidator(_compiles)]
Url = Annotated[str, AfterValidator(_web_address)]


class _Unusable:
    """Stands in for a secret whose file failed, so that the failure is reported with all the others."""

    def __init__(self, why: str) -> None:
        self.why = why


def _usable(value: object) -> object:
    if isinstance(value, _Unusable):
        raise ValueError(value.why)
    return value


Secret = Annotated[SecretStr, BeforeValidator(_usable)]
Secrets = Annotated[tuple[SecretStr, ...], BeforeValidator(_usable)]  # its file has one a line


class Section(BaseModel):
    """Refuses unknown keys, and takes each secret `x` from `x_file` too."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _read_secret_files(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict):
            return data
        data = dict(data)
        for name, field in cls.model_fields.items():
            if f"{name}_file" not in data or not _is_secret(field.annotation):
                continue
            path = Path(str(data.pop(f"{name}_file")))
            secret = _Unusable(f"give {name} or {name}_file, not both") if name in data else _read(name, path, info)
            several = field.annotation == tuple[SecretStr, ...]
            data[name] = secret.splitlines() if several and isinstance(secret, str) else secret
        return data

    def secrets(self) -> list[str]:
        """Every secret in this section and those inside it."""
        found = []
        for _, value in self:
            for item in value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else (value,):
                if isinstance(item, Section):
                    found += item.secrets()
                elif isinstance(item, SecretStr):
                    found.append(item.get_secret_value())
        return found


def _is_secret(annotation: object) -> bool:
    return annotation is SecretStr or any(_is_secret(inner) for inner in get_args(annotation))


def _read(name: str, path: Path, info: ValidationInfo) -> str | _Unusable:
    path = _beside_config(path, info)
    if credentials := os.environ.get("CREDENTIALS_DIRECTORY"):
        # systemd hands the service its own copies of files that only root may read. Loading a whole folder as the
        # credential "secrets" names each copy secrets_<file>.
        copies = (Path(credentials, path.name), Path(credentials, f"{path.parent.name}_{path.name}"))
        path = next((copy for copy in copies if copy.is_file()), path)
    try:
        return read_secret(path, f"{name}_file")
    except ValueError as problem:
        return _Unusable(str(problem))


def read_secret(path: Path, what: str) -> str:
    """Raises ValueError, with a clause that names the file as `what`."""
    try:
        secret = path.read_text(encoding="utf-8-sig").strip("\r\n")
    except OSError as error:
        raise ValueError(f"cannot read {what} {path}: {error.strerror}; create it, readable by this user") from None
    except UnicodeError:
        raise ValueError(f"{what} {path} is not UTF-8 text; save it again as UTF-8") from None
    if not secret:
        raise ValueError(f"{what} {path} is empty; put the secret in it")
    return secret
