"""Mails whose body is an invoice, or looks like one. All names are made up."""

from datetime import UTC, datetime, time
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid

from tests.support.invoices import ISSUED

SENDER = "Northwind Paper <billing@northwindpaper.example>"


def body_mail(subject, body, sender=SENDER, sent=ISSUED, files=()):
    """HTML if the body starts with a tag."""
    mail = EmailMessage(SMTP)
    mail["From"], mail["To"], mail["Subject"] = sender, "ap@office.example", subject
    mail["Date"] = format_datetime(datetime.combine(sent, time(9), UTC))
    mail["Message-ID"] = make_msgid(domain="supplier.example")
    mail.set_content(body, subtype="html" if body.startswith("<") else "plain")
    for name, data in files:
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    return mail.as_bytes()


def table(text):
    """A row for each line, with | between its cells, inside the tables that mail templates use for margins."""
    rows = "".join(
        "<tr>" + "".join(f'<td style="padding:4px">{cell.strip()}</td>' for cell in line.split("|")) + "</tr>"
        for line in text.strip().splitlines()
    )
    return f'<table width="100%"><tr><td></td><td><table width="600">{rows}</table></td><td>&nbsp;</td></tr></table>'


def invoice_html(number, total="120.00", opening="Thank you for your business.", label="Invoice number", issued=ISSUED):
    """States the invoice that `invoices.invoice_pdf` prints."""
    net = f"{float(total) / 1.2:.2f}"
    return table(f"""
        <img src="logo.png" alt="">
        {opening}
        {label}: | {number}
        Date: | {issued:%B %d, %Y}
        Description | Amount
        Copy paper | €{net}
        Subtotal | €{net}
        VAT 20% | €{float(total) - float(net):.2f}
        <b>Total</b> | <b>€{total}</b>
        Northwind Paper Ltd, 4 Mill Road, Dublin
    """)


def link_notice(number="", address="https://portal.northwindpaper.example/i/1"):
    return table(f"""
        Your invoice {number} is ready.
        <a href="{address}">View invoice at bank.example</a>
        Northwind Paper Ltd, 4 Mill Road, Dublin
        <a href="https://lists.mailer.example/u">Unsubscribe</a>
    """)
