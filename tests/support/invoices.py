"""Plain invoices for tests of the pipeline. The reader's own tests use the varied ones of layouts.py."""

import hashlib
import io
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from reportlab.pdfgen.canvas import Canvas

ISSUED = (datetime.now(UTC) - timedelta(days=3)).date()


def sha(data):
    return hashlib.sha256(data).hexdigest()


def text_pdf(*pages):
    """Each page is a list of lines. The same lines give the same bytes."""
    out = io.BytesIO()
    canvas = Canvas(out, invariant=True)
    for lines in pages:
        for index, line in enumerate(lines):
            canvas.setFont("Helvetica-Bold" if index == 0 else "Helvetica", 16 if index == 0 else 11)
            canvas.drawString(60, 780 - 24 * index, line)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def invoice_lines(number, total="120.00", supplier="Northwind Paper Ltd", issued=ISSUED, title="Invoice", more=()):
    net = (Decimal(total) / Decimal("1.2")).quantize(Decimal("0.01"))
    return [
        supplier,
        title.upper(),
        f"{title} number: {number}",
        f"{title} date: {issued}",
        *more,
        "Bill to: Example Office Inc",
        f"Subtotal: {net} EUR",
        f"VAT 20%: {Decimal(total) - net} EUR",
        f"Total: {total} EUR",
    ]


def invoice_pdf(number, total="120.00", **details):
    """One that the rules are sure of. `more` adds lines, such as "PO number: PO-7"."""
    return text_pdf(invoice_lines(number, total, **details))


def unsure_pdf(number, total="120.00", supplier="Northwind Paper Ltd"):
    """One whose number has a label that no vocabulary knows, so that it needs the model or a person."""
    lines = invoice_lines(number, total, supplier)
    return text_pdf([line.replace("Invoice number:", "Our tag") for line in lines])
