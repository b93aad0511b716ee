"""Tesseract and the model servers."""

from contextlib import closing

from billtray.model.ollama import OllamaModel
from billtray.reading import tesseract
from billtray_cli.doctor.finding import Findings, Patient, ok, tried, warn


def ocr(_: Patient) -> Findings:
    if languages := tesseract.languages():
        yield ok(f"Reads scans in {languages.replace('+', ', ')}")
    else:
        yield warn("Not installed, so scans and photos go to REVIEW. Run: sudo apt-get install tesseract-ocr")


def models(patient: Patient) -> Findings:
    if not (settings := patient.config.ollama):
        yield ok("None is set, so documents that the rules are unsure of go to REVIEW")
        return
    for url in settings.urls:
        with closing(OllamaModel(settings, url)) as model:
            yield tried(model.check)
