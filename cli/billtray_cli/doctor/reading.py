"""Tesseract, LibreOffice and the model servers."""

from contextlib import closing

from billtray.model.ollama import OllamaModel
from billtray.reading import tesseract
from billtray.reading.office import libreoffice
from billtray_cli.doctor.finding import Findings, Patient, ok, tried, warn


def ocr(_: Patient) -> Findings:
    if languages := tesseract.languages():
        yield ok(f"Reads scans in {languages.replace('+', ', ')}")
    else:
        yield warn("Not installed, so scans and photos go to REVIEW. Run: sudo apt-get install tesseract-ocr")


def office(_: Patient) -> Findings:
    if libreoffice.is_installed():
        yield ok("Reads DOCX, XLSX, XLS, ODT and ODS")
    else:
        yield ok(f"Not installed, so an invoice as an office file is an ERROR. To read them: {libreoffice.INSTALL}")


def models(patient: Patient) -> Findings:
    if not (settings := patient.config.ollama):
        yield ok("None is set, so documents that the rules are unsure of go to REVIEW")
        return
    for url in settings.urls:
        with closing(OllamaModel(settings, url)) as model:
            yield tried(model.check)
