"""Every check, in the order in which it is reported."""

from collections.abc import Callable, Iterator
from pathlib import Path

from billtray.config import Config
from billtray.domain.errors import BilltrayError
from billtray.logs import keep_secret, redact
from billtray_cli.doctor import books, host, mailbox, notices, reading, work
from billtray_cli.doctor.finding import Finding, Findings, Patient, fail

_CHECKS: dict[str, Callable[[Patient], Findings]] = {
    "store": host.store,
    "disk": host.disk,
    "files": host.files,
    "mailbox": mailbox.login_and_labels,
    "duplicates": books.duplicates,
    "tracker": books.tracker,
    "orders": books.orders,
    "tesseract": reading.tesseract,
    "rapidocr": reading.rapidocr,
    "libreoffice": reading.office,
    "ollama": reading.models,
    "telegram": notices.telegram,
    "email": notices.email,
    "review": work.review,
    "jobs": work.jobs,
}


def examine(config: Config, config_path: Path, send_test: bool = False) -> Iterator[tuple[str, Finding]]:
    keep_secret(config.secrets())
    patient = Patient(config, config_path, send_test)
    try:
        for area, check in _CHECKS.items():
            for finding in _run(check, patient):
                yield area, finding._replace(text=redact(finding.text))
    finally:
        if patient.store:
            patient.store.close()


def _run(check: Callable[[Patient], Findings], patient: Patient) -> Findings:
    try:
        yield from check(patient)
    except BilltrayError as error:
        yield fail(str(error))
