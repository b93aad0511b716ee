"""A reading put into words: its values, where each came from, and what is in doubt."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import zip_longest

from billtray.domain.invoice import REQUIRED_FIELDS, Field, as_text
from billtray.domain.reading import Candidate, Reading

_CANDIDATES_SHOWN = 3
_INDENT = " " * 18


def lines(name: str, reading: Reading, explain: bool) -> Iterator[str]:
    """The text comes from the document, and is not yet safe for a terminal."""
    if reading.invoice.missing() == REQUIRED_FIELDS:
        yield f"{name}: nothing read"
    else:
        verdict = "sure" if reading.sure else "not an invoice" if reading.certainly_no_invoice else "not sure"
        yield f"{name}: {verdict} ({reading.method})"
        for field in Field:
            yield from _field(field, reading, explain)
    for doubt in reading.doubts:
        detail = doubt.detail or f"{doubt.reason.meaning}."
        yield f"  ! {doubt.reason}: {detail}" + (f" {doubt.reason.next_step}" if explain else "")


def as_json(reading: Reading) -> dict[str, object]:
    return {
        "doubts": [asdict(doubt) for doubt in reading.doubts],
        "candidates": {field: [asdict(one) for one in found] for field, found in reading.candidates.items()},
    }


def _field(field: Field, reading: Reading, explain: bool) -> Iterator[str]:
    value = getattr(reading.invoice, field)
    text = ", ".join(value) if isinstance(value, tuple) else as_text(value)
    if not text and field not in REQUIRED_FIELDS:
        return
    in_doubt = text and not reading.is_certain(field)
    yield f"  {field.replace('_', ' '):<16}{text or '?'}{'  (not sure)' if in_doubt else ''}"
    if explain:
        for candidate in reading.candidates.get(field, ())[:_CANDIDATES_SHOWN]:
            chosen = candidate.value in (value if isinstance(value, tuple) else (text,))
            yield f"{_INDENT}{'' if chosen else f'or {candidate.value}: '}{_origin(candidate)}"
            for why, weight in zip_longest(candidate.why, candidate.weights):
                yield f"{_INDENT}- {why}" + ("" if weight is None else f" ({weight:+.1f})")


def _origin(candidate: Candidate) -> str:
    origin = f"from {candidate.source}, confidence {candidate.confidence:.2f}"
    if evidence := candidate.evidence:
        left, top, _, _ = evidence.box
        origin += f': "{evidence.text}" on page {evidence.page}, {top:.0%} down and {left:.0%} across'
    return origin
