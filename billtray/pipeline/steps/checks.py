"""Finds or opens the document's case. One that passes every check gets a post; any other waits for a person."""

import re

from billtray.clock import now
from billtray.domain.content import Method
from billtray.domain.errors import Crashed, ServiceDown
from billtray.domain.invoice import Field
from billtray.domain.queue import back_off
from billtray.domain.reading import DateOrder, Learned
from billtray.domain.steps import MANY_PAGES
from billtray.domain.suppliers import identify
from billtray.pipeline.cases import filing
from billtray.pipeline.cases.apply import Occasion
from billtray.pipeline.cases.checks import Checks
from billtray.pipeline.step_context import Done, Result, StepContext, Wait

_DAY_AND_MONTH_IN_FIGURES = re.compile(r"\d\d?\W+\d\d?\W")


def checks(step: StepContext) -> Result:
    rules = Checks(step.adapters, step.breaker.order_book())
    occasion = Occasion(learned=Learned(date_order=_date_order_shown(step)), tell=True)
    file = step.current_file()
    try:
        case = filing.file(step.db, rules, file, occasion)
    except filing.BeingSent as busy:
        return Wait(now() + back_off(9, step.adapters.config.poll.every), case_id=busy.case_id)
    return Done(f"{file.filename} belongs to case {case.id}, which is {case.state}")


def _date_order_shown(step: StepContext) -> DateOrder | None:
    """The order of day and month that a date such as 25/03 proves, if the supplier's is not known yet."""
    reading = step.document.reading
    if not reading.sure or reading.method == Method.EINVOICE or not reading.invoice.issue_date:
        return None
    printed = next((each.evidence.text for each in reading.candidates.get(Field.ISSUE_DATE, ()) if each.evidence), "")
    if reading.invoice.issue_date.day <= 12 or not _DAY_AND_MONTH_IN_FIGURES.match(printed):
        return None
    supplier = identify(reading.invoice, step.reading_context.suppliers).supplier
    if (supplier and supplier.date_order) or len(step.content.pages) > MANY_PAGES:  # posts would wait for that
        return None
    try:
        return step.adapters.reader.learn(step.content, reading.invoice).date_order
    except (Crashed, ServiceDown):  # the invoice is sure without it
        return None
