"""Writes the mails that live.py delivers, since the container has none of the tests' libraries."""

import sys
from pathlib import Path

from tests.support.invoices import invoice_pdf
from tests.support.mails import make_mail

if __name__ == "__main__":
    for number in ("A-1", "A-2"):
        Path(sys.argv[1], f"{number}.eml").write_bytes(make_mail(f"Invoice {number}", ("a.pdf", invoice_pdf(number))))
