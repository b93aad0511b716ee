"""Scores readings against labels: how many are sure and right, and how many sure and wrong, at each threshold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from billtray.domain.invoice import REQUIRED_FIELDS, DocumentType, Field, as_text
from billtray.domain.reading import Reading
from billtray.domain.truth import Truth

THRESHOLDS = (0.5, 0.7, 0.8, 0.85, 0.9, 0.95)


@dataclass(frozen=True, slots=True)
class Scored:
    name: str
    truth: Truth
    reading: Reading

    @property
    def wrong(self) -> list[Field]:
        """A paper that is no invoice is read well enough if it is not posted."""
        return self.truth.wrong_in(self.reading) if self.truth.is_invoice else [Field.DOCUMENT_TYPE]

    @property
    def counts(self) -> bool:
        """Whether it is one of the invoices of which the share is given."""
        return self.truth.is_invoice and self.truth.decidable

    def is_sure_at(self, threshold: float) -> bool:
        reading = self.reading
        unconditional = any(doubt.field not in REQUIRED_FIELDS for doubt in reading.doubts)
        posts = reading.invoice.document_type != DocumentType.OTHER and not unconditional
        return posts and all(self.field_is_sure_at(name, threshold) for name in REQUIRED_FIELDS)

    def field_is_sure_at(self, name: Field, threshold: float) -> bool:
        reading = self.reading
        passes = reading.is_certain(name) or (
            reading.lacks_evidence(name) and getattr(reading.invoice, name) is not None
        )
        return passes and reading.candidates[name][0].confidence >= threshold


def labelled_files(folders: Sequence[Path]) -> list[tuple[Path, Path]]:
    """Each file under the folders that has a NAME.json beside it, with that."""
    files = (path for folder in folders for path in sorted(folder.rglob("*")) if path.suffix != ".json")
    return [(path, label) for path in files if path.is_file() and (label := path.with_suffix(".json")).is_file()]


def as_json(results: Sequence[Scored]) -> dict[str, object]:
    return {
        **_summary(results),
        "thresholds": [
            {
                "threshold": threshold,
                **_at(results, threshold),
                "fields": {name: _field_at(results, name, threshold) for name in REQUIRED_FIELDS},
            }
            for threshold in THRESHOLDS
        ],
        "errors": list(_errors(results)),
    }


def report(results: Sequence[Scored]) -> Iterator[str]:
    """The text comes from the documents, and is not yet safe for a terminal."""
    for error in _errors(results):
        verdict = "WRONG" if error["sure"] else "held "
        yield f"{verdict} {error['file']}: {error['field']} is {error['label']}, and was read as {error['read']}"
    total = _summary(results)
    yield f"{total['documents']} documents, of which {total['invoices']} invoices and {total['decidable']} decidable"
    yield f"First choice right in every field: {_share(total['first_choice_right'], total['invoices'])} of the invoices"
    yield f"Sure and right: {_share(total['sure_and_right'], total['decidable'])} of the decidable"
    yield f"Sure and wrong: {total['sure_and_wrong']}"
    yield "Sure and right / sure and wrong, by the probability from which a field is sure:"
    yield f"{'':<16}" + "".join(f"{threshold:>10.2f}" for threshold in THRESHOLDS)
    rows = {name.replace("_", " "): [_field_at(results, name, each) for each in THRESHOLDS] for name in REQUIRED_FIELDS}
    for label, counts in (rows | {"whole invoice": [_at(results, each) for each in THRESHOLDS]}).items():
        yield f"{label:<16}" + "".join(
            "{sure_and_right} / {sure_and_wrong}".format(**each).rjust(10) for each in counts
        )


def _summary(results: Sequence[Scored]) -> dict[str, int]:
    return {
        "documents": len(results),
        "invoices": sum(each.truth.is_invoice for each in results),
        "decidable": sum(each.counts for each in results),
        "first_choice_right": sum(not each.wrong for each in results),
        **_tally([each for each in results if each.reading.sure]),
    }


def _at(results: Sequence[Scored], threshold: float) -> dict[str, int]:
    return _tally([each for each in results if each.is_sure_at(threshold)])


def _tally(sure: Sequence[Scored]) -> dict[str, int]:
    return {
        "sure_and_right": sum(each.counts and not each.wrong for each in sure),
        "sure_and_wrong": sum(bool(each.wrong) for each in sure),
    }


def _field_at(results: Sequence[Scored], name: Field, threshold: float) -> dict[str, int]:
    labelled = (each for each in results if each.truth.is_invoice and name in each.truth.values)
    wrong = [name in each.wrong for each in labelled if each.field_is_sure_at(name, threshold)]
    return {"sure_and_right": wrong.count(False), "sure_and_wrong": wrong.count(True)}


def _errors(results: Sequence[Scored]) -> Iterator[dict[str, object]]:
    for each in sorted(results, key=lambda each: not each.reading.sure):
        for name in each.wrong if each.truth.is_invoice or each.reading.sure else ():
            read, label = as_text(getattr(each.reading.invoice, name)), each.truth.values[name]
            yield {"file": each.name, "field": name.value, "read": read, "label": label, "sure": each.reading.sure}


def _share(part: int, whole: int) -> str:
    return f"{part} ({part / whole:.0%})" if whole else "0"
