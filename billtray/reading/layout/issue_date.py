"""The issue date and the due date."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from billtray.domain import checks
from billtray.domain.dates import dates_in
from billtray.domain.invoice import Field
from billtray.domain.reading import Doubt
from billtray.domain.reasons import Reason
from billtray.domain.text import fold
from billtray.reading.layout.date_order import DateOrders, Hint
from billtray.reading.layout.dates import PrintedDate
from billtray.reading.layout.document import Document, Labelled
from billtray.reading.layout.features import Features, Ground
from billtray.reading.layout.options import Option, Options
from billtray.reading.layout.sheet import PUNCTUATION, Label, Span
from billtray.reading.layout.titles import CREDITS, Title, is_quoted
from billtray.reading.vocabulary import vocabulary
from billtray.reading.vocabulary.tags import Tag

_PLACE = re.compile(r"(?:[AÀV] )?([^\W\d][^\d,:]{1,30}?),? (?:([a-zì.]{1,4}) )?")  # "Berlin, den "
_OTHER_DATES = (Tag.DUE_DATE, Tag.OTHER_DATE, Tag.EVENT_DATE, Tag.PRINT_DATE, Tag.PERIOD)
_PAPERS = (Tag.ORDER, Tag.ORDER_NUMBER, Tag.CITED)
_RECENT_DAYS = 180
_TIME = re.compile(r",? \d\d?:\d\d")
_RANGE = re.compile(r" ?([-–]|to|TO|bis|au|t/m|al|a|do) ?")


class Dates:
    """The dates of one document."""

    def __init__(
        self, document: Document, titles: list[Title], number: Span | None, hint: Callable[[], Hint | None], today: date
    ) -> None:
        self.document, self.number = document, number
        self._today = today
        self.is_credit = any(title.kind in CREDITS for title in titles)
        self.due = next((found.value for found in self._labelled(Tag.DUE_DATE) if found.label.opens), None)
        self.orders = DateOrders(document, self.due, hint)
        self.taken = {found.value: found for found in self._labelled(*_OTHER_DATES)}
        self.printings = Counter(each.text for each in document.dates)
        heads: list[Span] = [title.label for title in titles if title.kind != Tag.CITED and title.alone]
        heads += [number] if number else []
        self.after_head = {printed for head in heads if (printed := _following(document, head))}
        self.heading_rows = {head.cell.row for head in heads if head.cell.labels}

    def issue_dates(self) -> Options:
        options = Options()
        labelled = self._labelled(Tag.ISSUE_DATE, Tag.DATE)
        for found in labelled:
            self.offer(options, found.value, feature.of(_Date(found.value, found, self)))
        has_label = any(option.is_strong for option in options.values())
        seen = {found.value for found in labelled} - self.after_head
        for printed in dict.fromkeys((*self.after_head, *self.at_head, *self.taken)):
            if printed not in seen:
                self.offer(options, printed, feature.of(_Date(printed, None, self, has_label)))
        return options

    def offer_printed(self, options: Options, day: date) -> Option | None:
        """Returns the option for a day that something outside the layout names, if the document prints it."""
        if day.isoformat() in options:
            return options[day.isoformat()]
        printings = [each for each in self.document.dates if day in each.readings.values()]
        # Day and month are the rules' business. A model has only to point at the right printing.
        offered = next((option for option in options.ranked() if option.span in printings), None)
        if offered or not printings:
            return offered
        return self.offer(options, printings[0], feature.of(_Date(printings[0], None, self)))

    @cached_property
    def at_head(self) -> list[PrintedDate]:
        """The dates of the first page that are not in a table or a range, and not known to be something else."""
        free = (each for each in self.document.dates if each.cell.page == 0 and each not in self.taken)
        return [each for each in free if not self.document.is_priced(each.cell) and not _in_range(each)]

    @cached_property
    def has_one_at_head(self) -> bool:
        return len({each.value(None) for each in self.at_head}) == 1

    def is_alone(self, printed: PrintedDate) -> bool:
        """Whether every other date is known to be something else."""
        others = (each for each in self.document.dates if each.readings != printed.readings)
        return all(each in self.taken or _in_range(each) for each in others)

    def due_date(self, issued: Option | None) -> date | None:
        if self.due is None or not self.due.is_ambiguous:
            return self.due.value(None) if self.due else None
        printed = issued.span if issued and isinstance(issued.span, PrintedDate) else self.due
        hint = self.orders.of(printed if printed.mark == self.due.mark else self.due)
        return self.due.value(hint.order) if hint else None

    def offer(self, options: Options, printed: PrintedDate, grounds: list[Ground]) -> Option:
        """Offers the day that the printing means, or both days where their order is not known."""
        hint = self.orders.of(printed) if printed.is_ambiguous else None
        day = printed.value(hint.order if hint else None)
        option = options.offer(day.isoformat(), printed, grounds)
        if option.grounds is not grounds:
            return option
        option.misread = self.printings[printed.text] < 2 and not self.document.is_legible(printed)
        if hint:
            option.notes.append(f"{'day' if hint.order == 'DMY' else 'month'} first, because {hint.why}")
        if printed.is_ambiguous and not hint:
            other = printed.value("MDY")
            detail = f"{printed.text} is {day} or {other}. Setting reading.date_order settles such dates."
            option.veto = Doubt(Reason.AMBIGUOUS_DATE, detail, Field.ISSUE_DATE)
            options.offer(other.isoformat(), printed, [*grounds]).veto = option.veto
        elif recent := self._year_first(printed, day):
            option.veto = Doubt(Reason.AMBIGUOUS_DATE, f"{printed.text} is {day} or {recent}.", Field.ISSUE_DATE)
        else:
            self.check(option)
        return option

    def check(self, option: Option) -> None:
        issued = date.fromisoformat(option.value)
        option.veto = checks.implausible_date(issued, self.due_date(option), self._today) or option.veto

    def _labelled(self, *tags: Tag) -> list[Labelled[PrintedDate]]:
        document = self.document
        return [found for label in document.labels(*tags) for found in document.values_of(label, document.dates_in)]

    def _year_first(self, printed: PrintedDate, day: date) -> date | None:
        """Sweden and East Asia write 26-09-03. That counts where it makes a recent date of an old one."""
        if (self._today - day).days > _RECENT_DAYS and printed.mark in ("-", "/"):
            for *_, readings, _ in dates_in(f"{self._today.year // 100}{printed.text}"):
                if 0 <= (self._today - (other := readings.get("DMY", day))).days <= _RECENT_DAYS:
                    return other
        return None


@dataclass(slots=True)
class _Date:
    """One printing of a date."""

    printed: PrintedDate
    found: Labelled[PrintedDate] | None  # its label, if that may mean the issue date
    all: Dates
    has_labelled_rival: bool = False

    def label(self, tag: Tag) -> Label | None:
        return self.found.label if self.found and self.found.label.means(tag) else None

    @property
    def plain_label(self) -> Label | None:
        return None if self.label(Tag.ISSUE_DATE) else self.label(Tag.DATE)

    @property
    def is_free(self) -> bool:
        """Whether it has no label, and no labelled date is there to be preferred."""
        return self.found is None and not self.has_labelled_rival and self.printed not in self.all.taken

    @property
    def lead(self) -> str:
        """The words before it, in its cell or close by."""
        left = self.all.document.left_of(self.printed.cell)
        return self.printed.before or (left.text + " " if left and self.printed.left - left.right < 150 else "")

    @property
    def ends_line(self) -> bool:
        return not re.search(r"[^\W\d]{3}", self.printed.after)

    @property
    def is_headed(self) -> bool:
        document = self.all.document
        above = document.above(self.printed, 1)
        if above is None or above in document.with_digits:
            return False
        return above.text.endswith(":") or above.has(Tag.DATE, Tag.PERIOD)


feature: Features[_Date] = Features("issue_date", base=-3)


@feature(+10.5, "it {}")
def issue_label(it: _Date) -> object:
    return it.label(Tag.ISSUE_DATE) and it.found and it.found.why


@feature(+6.5, "it {}")
def date_label(it: _Date) -> object:
    return it.plain_label and it.found and it.found.why


@feature(+9, "it follows the document's title or number")
def follows_title(it: _Date) -> object:
    return it.found is None and it.printed in it.all.after_head


@feature(+1, "it stands level with the document's number")
def level_with_number(it: _Date) -> object:
    number = it.all.number
    return number and it.printed not in it.all.taken and number.cell.row == it.printed.cell.row


@feature(+6.5, "it follows the name of a place, as in a letter")
def after_place(it: _Date) -> object:
    return it.found is None and it.printed not in it.all.taken and it.ends_line and _is_place(it.all.document, it.lead)


@feature(+3.5, "it stands by itself beside the title or number")
def beside_title(it: _Date) -> object:
    document, cell = it.all.document, it.printed.cell
    beside = it.is_free and cell.row in it.all.heading_rows and document.left_of(cell) in document.with_digits
    return beside and not it.printed.before and it.ends_line and not it.is_headed


@feature(+2.5, "it stands by itself just above or under the number")
def over_number(it: _Date) -> object:
    number, document = it.all.number, it.all.document
    stacked = number and number.cell in (document.above(it.printed, 1), document.below(it.printed, 1))
    return it.is_free and stacked and not it.lead and it.ends_line and not it.is_headed


@feature(+2.5, "no other date could be meant")
def only_date(it: _Date) -> object:
    return it.is_free and it.all.has_one_at_head and it.printed in it.all.at_head


@feature(+3.5, "it stands by itself at the head")
def alone_at_head(it: _Date) -> object:
    high = it.is_free and it.all.document.depth(it.printed.cell) < 0.4
    return high and not it.lead and it.ends_line and not it.is_headed


@feature(+3.5, "it is a till's time stamp")
def time_stamp(it: _Date) -> object:
    """In the first or last line, it would be a browser's time of printing."""
    inside = 1 < it.printed.cell.row < len(it.all.document.rows) - 2
    return it.is_free and inside and _TIME.match(it.printed.after) and ":" not in it.lead and not alone_at_head(it)


@feature(+6.5, "it {}, and there is no other date")
def day_of_sale(it: _Date) -> object:
    """A shop or a till bills on the day of the sale, and may print no other."""
    found, document = it.all.taken.get(it.printed), it.all.document
    if found is None or not found.label.means(Tag.EVENT_DATE) or document.labels(Tag.ISSUE_DATE, Tag.DUE_DATE):
        return False
    return len({each.value(None) for each in document.dates if not _in_range(each)}) == 1 and found.why


@feature(+2, "it {}, and no date of issue is printed")
def day_of_order_or_printing(it: _Date) -> object:
    found = it.all.taken.get(it.printed)
    if found is None or it.found or it.has_labelled_rival or day_of_sale(it):
        return False
    return (found.label.means(Tag.PRINT_DATE, Tag.EVENT_DATE) or "order" in found.label.phrase) and found.why


@feature(+2, "the due date is the stated number of days after it")
def fits_the_terms(it: _Date) -> object:
    due = it.all.due
    gaps = ((due.value(order) - day).days for order, day in it.printed.readings.items()) if due else iter(())
    return any(gap > 0 and gap in it.all.orders.terms for gap in gaps)


@feature(-8, "it {}")
def another_date(it: _Date) -> object:
    found = it.all.taken.get(it.printed)
    stands_in = found is None or it.label(Tag.ISSUE_DATE) or day_of_sale(it) or day_of_order_or_printing(it)
    return not stands_in and found and found.why


@feature(-3, "other words lead up to its label")
def label_inside_phrase(it: _Date) -> object:
    return it.found and not it.found.label.opens and ":" not in it.found.label.before


@feature(-3, "it stands in a sentence")
def in_a_sentence(it: _Date) -> object:
    said = it.found is None and not vocabulary().dated.isdisjoint(fold(it.printed.before).split()[-1:])
    return it.printed.cell.is_prose and not said


@feature(-7, "it dates another paper")
def of_another_paper(it: _Date) -> object:
    if label := it.label(Tag.ISSUE_DATE):
        return (is_quoted(label) and not label.opens) or label.cell.has(Tag.THIRD_PARTY)
    return it.plain_label and _is_qualified(it.all.document, it.plain_label)


@feature(-7, "it stands in the printer's imprint")
def in_imprint(it: _Date) -> object:
    """The printer's permit at the foot of a Philippine invoice has a date of issue too."""
    document = it.all.document
    late = it.found and it.found.label.cell.row > len(document.rows) * 0.6
    return late and any(cell.has(Tag.THIRD_PARTY) for cell in document.near(it.printed.cell, 2))


@feature(-7, "it may date the invoice that is credited")
def of_credited_invoice(it: _Date) -> object:
    label = it.label(Tag.ISSUE_DATE) if it.all.is_credit else None
    kind = vocabulary().tags.get(tuple(token for token in label.phrase if token != "date"), ()) if label else ()
    return Tag.INVOICE in kind and not it.all.is_alone(it.printed)


@feature(-5.5, "it stands in a table")
def in_a_table(it: _Date) -> object:
    if it.found is None:
        return False
    document, row = it.all.document, it.found.label.cell.row
    if (
        any(cell.has(Tag.INVOICE, Tag.INVOICE_NUMBER) for cell in document.rows[row])
        and row not in document.table_heads
    ):
        return False
    in_column = it.plain_label and it.found.relation == "under" and it.printed.cell.row in document.priced_rows
    return in_column or row in document.table_heads


@feature(-3, "so far down, it may be the day of printing or signing")
def far_down(it: _Date) -> object:
    label = it.plain_label
    low = label and (label.cell.page > 0 or it.all.document.depth(label.cell) >= 0.6)
    return low and not it.all.is_alone(it.printed)


def _is_qualified(document: Document, label: Label) -> bool:
    """Whether this "Date" ends a label that began on the line above, or dates an order named beside it."""
    cell = label.cell
    above = document.above(label, 0.5)
    if above and above.tokens and above not in document.with_digits:
        wrapped = vocabulary().tags.get((above.tokens[-1][0], "date"), frozenset())
        if not wrapped.isdisjoint((Tag.DUE_DATE, Tag.OTHER_DATE)):
            return True
    if label.before.rstrip().endswith(("/", "&")):  # "Reference no./Date"
        return cell.has(*_PAPERS, Tag.REFERENCE, Tag.OTHER_NUMBER)
    left = document.left_of(cell)
    if label.phrase == ("dated",) and left and left.has(*_PAPERS):
        return True
    return any(other.end <= label.start and other.means(*_PAPERS) for other in cell.labels)


def _following(document: Document, head: Span) -> PrintedDate | None:
    """The date in "Invoice 17 of 4 March 2026" and in "17 / 04.03.2026"."""
    cell, start = head.cell, head.end
    if not head.after.strip() and (beside := document.right_of(cell)):
        cell, start = beside, 0
    for printed in document.dates_in(cell):
        between = cell.folded[start : printed.start].replace(":", " ").strip(" ,").split()
        joined = between == ["/"] or (between and vocabulary().dated.issuperset(between))
        if printed.start >= start and joined and not _in_range(printed):
            return printed
    if cell is not head.cell and cell.folded.strip(PUNCTUATION) in vocabulary().dated:
        return next(iter(document.dates_in(beyond)), None) if (beyond := document.right_of(cell)) else None
    return None


def _is_place(document: Document, lead: str) -> bool:
    """Whether it is a town that the document also names in an address."""
    place = _PLACE.fullmatch(lead)
    if place is None or place[1].islower() or (place[2] and fold(place[2]).rstrip(".") not in vocabulary().dated):
        return False
    if ", " in lead and document.text.count(place[1]) > 1 and place[1].isupper():
        return True
    town = re.escape(place[1])
    return bool(re.search(rf"\d{{2}}(?: ?[A-Z]{{2}})?,? {town}\b", document.text, re.IGNORECASE))


def _in_range(printed: PrintedDate) -> bool:
    starts = (after := _RANGE.match(printed.after)) and re.match(
        r"\d\d?[./ -]\S|\w+\.? \d", printed.after[after.end() :]
    )
    return bool(starts or re.search(rf"\d\.?{_RANGE.pattern}$", printed.before))
