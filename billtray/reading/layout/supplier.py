"""Which of the parties sent the invoice."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from billtray.domain.invoice import Field
from billtray.domain.names import name_key, plain_words, related
from billtray.domain.reading import Context, Doubt
from billtray.domain.reasons import Reason
from billtray.domain.text import fold
from billtray.reading.layout.bystanders import is_bystander
from billtray.reading.layout.country import is_place
from billtray.reading.layout.document import Document
from billtray.reading.layout.features import Features
from billtray.reading.layout.letterhead import LARGE, find_letterhead
from billtray.reading.layout.names import DOMAIN, has_form, is_address, legal_form, name_at, owns_host
from billtray.reading.layout.options import Option, Options, quoted
from billtray.reading.layout.parties import CREDENTIALS, FROM, Mention, Parties, Party
from billtray.reading.layout.sheet import Cell, Span
from billtray.reading.vocabulary.tags import Tag

_FIRM_MAILBOX = re.compile(
    r"info|hello|conta[ck]t|kontakt|office|sales|support|billing|service|mail|help|team|admin|accounts|finance|invoices?"
)
_MAIL_PROVIDER = re.compile(r"(?:gmail|googlemail|yahoo|hotmail|outlook|icloud|aol|gmx|web|t-online|orange|proton)\.")
_FORWARDED = re.compile(r"\s*(?:fwd?|wg|tr|rv|enc|doorst|pd|vb|vs|ilt) ?:", re.IGNORECASE)


class SupplierFinder:
    def __init__(self, document: Document, parties: Parties, context: Context) -> None:
        self.document, self.parties = document, parties
        is_forward = _FORWARDED.match(context.subject)
        self.sender = None if is_forward else _host(context.sender)
        self.forwarder = _host(context.sender) if is_forward else None
        self.billed_before = {name_key(name) for each in context.suppliers if each.trusted for name in each.customers}
        self.domains = [
            (cell, match)
            for cell in document.cells
            if "." in cell.text and cell not in parties.customer_cells and not cell.has(Tag.THIRD_PARTY)
            if "@" in cell.text or "www" in cell.folded or "//" in cell.text or " " not in cell.text
            for match in DOMAIN.finditer(cell.folded)
        ]
        self.open = [party for party in parties.all if not party.is_customer and not is_bystander(document, party)]
        self.addressed = [party for party in self.open if any(m.has_address or m.label for m in party.mentions)]
        self.firms = [party for party in self.open if party in self.addressed or has_form(party.name)]
        self.has_customer = any(party.is_customer for party in parties.all)
        self.letterhead = find_letterhead(document, parties, self.addressed, [m["host"] for _, m in self.domains])
        self.options = Options()
        self.party_of: dict[str, Party] = {}
        for party in parties.all:
            self._offer(party)
        if not any(option.is_strong for option in self.options.values()):
            for span in self._names_of_domains():
                self.offer(span)

    @property
    def best_party(self) -> Party | None:
        best = self.options.best
        return self.party_of.get(name_key(best.value)) if best else None

    def cells_with_domain_of(self, name: str) -> list[Cell]:
        return [cell for cell, match in self.domains if owns_host(name, match["host"])]

    def offer(self, name: Span) -> Option:
        """Adds a name that stands where no party was looked for."""
        if name_key(name.text) in self.options:
            return self.options[name_key(name.text)]
        party = Party([Mention(name)], is_customer=name.cell in self.parties.customer_cells)
        party.is_customer = party.is_customer or self.parties.is_own(name.text)
        self.open += [] if is_bystander(self.document, party) else [party]
        return self._offer(party)

    def check(self, best: Option, *, known: bool) -> None:
        """Vetoes the option if the document also gives another firm as the one that bills."""
        if objection := next(self._objections(best, known), None):
            best.veto = Doubt(Reason.UNSURE_SUPPLIER, objection, Field.SUPPLIER)

    def _offer(self, party: Party) -> Option:
        name, text = party.name, self._whole_name(party.name)
        option = self.options.offer(text, name, feature.of(_Supplier(party, self)), name_key(text))
        if option.span is name:
            self.party_of[name_key(text)] = party
            printings = [mention.name for mention in party.mentions if mention.name.text == name.text]
            # A logo's emblem and its fancy letters are often read with confidence, and wrongly.
            legible = any(self.document.is_legible(each) and not self.document.is_pictured(each) for each in printings)
            confirmed = legible or fold(self.document.text).count(fold(name.text)) > 1
            option.misread = not confirmed and not self.cells_with_domain_of(text)
        return option

    def _names_of_domains(self) -> Iterator[Span]:
        """Where the name is only a logo, a sentence may still spell what the firm's web address runs together."""
        stems = {match["host"].split(".")[0].replace("-", "") for _, match in self.domains if _is_firms(match)}
        for stem in sorted(stem for stem in stems if len(stem) > 3)[:3]:
            spaced = re.compile(rf"(?<![\w@./-]){'[ -]?'.join(stem)}(?![\w@-]|\.\w)")
            for cell in self.document.cells:
                found = spaced.search(cell.folded)
                if found and cell.text[found.start()].isupper():
                    if not any(key.startswith(stem) for key in self.options):
                        yield cell.span(*found.span())
                    break

    def _whole_name(self, name: Span) -> str:
        """In large type, a long name takes two lines."""
        document, text = self.document, name.text.rstrip(" ,")
        large = name.cell.height > LARGE * document.line_height
        above = document.above(name, 0.5) if large and legal_form(name) else None
        start = name_at(above) if above and abs(above.height - name.cell.height) < 1 else None
        return f"{start.text} {text}" if start and not related(start.text, text) else text

    def _objections(self, best: Option, known: bool) -> Iterator[str]:
        document, chosen = self.document, self.party_of.get(name_key(best.value))
        if chosen is None:
            return
        # "From" also starts a journey, or a forwarded mail.
        vague = not has_form(chosen.name) and all(m.label and m.label.phrase in FROM for m in chosen.mentions)
        numbered = {label.cell.page for label in document.labels(Tag.INVOICE_NUMBER)} - {0}
        for key, party in self.party_of.items():
            rival = self.options[key]
            if party is chosen or not rival.is_possible or related(rival.value, best.value):
                continue
            sells = party.is_seller and rival.is_strong and (has_form(party.name) or not chosen.is_seller)
            heads = party is self.letterhead and (vague or (rival.is_strong and _only_paid(chosen)))
            if (sells or heads) and not known:
                yield f"It could be {quoted(best.value)} or {quoted(rival.value)}."
            # Two firms' invoices in one file may share a number.
            cell = min((mention.name.cell for mention in party.mentions), key=lambda each: each.row)
            if party in self.firms and cell.page in numbered and document.rows[cell.row - 1][0].page < cell.page:
                yield f"Page {cell.page + 1} seems to start an invoice from {party.name.text}."


@dataclass(slots=True)
class _Supplier:
    party: Party
    finder: SupplierFinder

    def label(self, role: Tag) -> str | None:
        return next((quoted(m.label.text) for m in self.party.mentions if m.label and m.is_as(role)), None)

    @property
    def name(self) -> str:
        return self.party.name.text

    @property
    def is_firm(self) -> bool:
        return self.party in self.finder.firms

    @property
    def is_unrivalled(self) -> bool:
        """Whether no other firm is named, and no caption that the vocabulary lacks gives it a role."""
        if any(other is not self.party and not related(other.name.text, self.name) for other in self.finder.firms):
            return False
        return not after_unknown_caption(self)

    def domains(self) -> list[tuple[Cell, re.Match[str]]]:
        return [(cell, match) for cell, match in self.finder.domains if owns_host(self.name, match["host"])]


feature: Features[_Supplier] = Features("supplier", base=-4.5)


@feature(-12, "it is the customer")
def is_customer(it: _Supplier) -> object:
    return it.party.is_customer


@feature(-12, "it is a bank, a printer, a forwarder or the like")
def bystander(it: _Supplier) -> object:
    return not it.party.is_customer and it.party not in it.finder.open


@feature(+8, "it stands by {}")
def seller_label(it: _Supplier) -> object:
    return it.label(Tag.SUPPLIER)


@feature(-4, "that may be a salesperson")
def salesperson(it: _Supplier) -> object:
    is_person = any(m.is_as(Tag.SUPPLIER) and m.is_as(Tag.PERSON) for m in it.party.mentions)
    return is_person and not legal_form_of(it) and not has_address(it)


@feature(+4.5, "it is to be paid: it stands by {}")
def payee_label(it: _Supplier) -> object:
    return it.label(Tag.PAYEE)


@feature(+6, "the invoice is signed for it")
def signs(it: _Supplier) -> object:
    return any(mention.signs for mention in it.party.mentions)


@feature(+3.5, "it follows {}")
def thanks(it: _Supplier) -> object:
    return it.label(Tag.THANKS)


@feature(+2, "it has a legal form")
def legal_form_of(it: _Supplier) -> object:
    return has_form(it.party.name)


@feature(+1.5, "an address follows it")
def has_address(it: _Supplier) -> object:
    return any(mention.has_address for mention in it.party.mentions)


@feature(+4.5, "it heads the first page")
def heads_the_page(it: _Supplier) -> object:
    return it.party is it.finder.letterhead


@feature(+1.5, "it is in large type at the head")
def large_type(it: _Supplier) -> object:
    document = it.finder.document
    cells = (mention.name.cell for mention in it.party.mentions)
    return any(c.page == 0 and c.height > LARGE * document.line_height and document.depth(c) < 0.25 for c in cells)


@feature(+4.5, "it begins a one-line address")
def return_address(it: _Supplier) -> object:
    return any(mention.is_return_address for mention in it.party.mentions)


@feature(+4.5, "it stands in the foot, among a firm's particulars")
def in_imprint(it: _Supplier) -> object:
    return it.is_firm and not return_address(it) and any(map(it.finder.parties.in_imprint, it.party.mentions))


@feature(+1.5, "a phone or tax number follows it")
def credentials(it: _Supplier) -> object:
    return any(cell.has(*CREDENTIALS) for mention in it.party.mentions for cell in mention.block[1:])


@feature(+1, "it is named more than once")
def repeated(it: _Supplier) -> object:
    cells = [mention.name.cell for mention in it.party.mentions]
    return any(cell.page == cells[0].page and cell.row > cells[0].row + 1 for cell in cells)


@feature(+4, "it matches {}")
def web_address(it: _Supplier) -> object:
    """Customers' own mail addresses are printed too, mostly in their block."""
    own = it.party.cells
    return next((m["host"] for cell, m in it.domains() if _is_firms(m) and not (m["user"] and cell in own)), None)


@feature(+1.5, "it matches the mail address {}")
def mail_address(it: _Supplier) -> object:
    key = name_key(it.name)
    named = (m for _, m in it.finder.domains if len(key) > 4 and key in "".join(plain_words(m["user"] or "")))
    return not web_address(it) and next((match[0] for match in (*(m for _, m in it.domains()), *named)), None)


@feature(+2, "it matches the mail's sender")
def sent_the_mail(it: _Supplier) -> object:
    return it.finder.sender and owns_host(it.name, it.finder.sender)


@feature(-4, "it matches whoever forwarded the mail")
def forwarded_the_mail(it: _Supplier) -> object:
    return it.finder.forwarder and not sent_the_mail(it) and owns_host(it.name, it.finder.forwarder)


@feature(-4, "another supplier has billed it")
def billed_before(it: _Supplier) -> object:
    return name_key(it.name) in it.finder.billed_before


@feature(+3, "no other firm could be meant")
def only_name_at_head(it: _Supplier) -> object:
    if not heads_the_page(it) or not it.is_unrivalled:
        return False
    return it.is_firm or it.domains() or not _has_traces_of_a_firm(it.finder)


@feature(+4, "it is the only firm besides the customer")
def only_firm(it: _Supplier) -> object:
    is_its_host = any(name_key(it.name) in match["host"].replace("-", "") for _, match in it.domains())
    named = (it.is_firm or is_its_host) and not salesperson(it)
    return named and it.finder.parties.customer_cells and not heads_the_page(it) and it.is_unrivalled


@feature(-2.5, "it has no legal form, and the web address {} is another's")
def another_web_address(it: _Supplier) -> object:
    """Where the firm's name is only in its logo, a slogan or a person heads the text."""
    if legal_form_of(it) or seller_label(it) or payee_label(it) or signs(it) or it.domains() or mail_address(it):
        return False
    if not it.is_unrivalled:
        return False  # it would hand the lead to a rival, for which the address speaks no more
    hosts = (m["host"] for _, m in it.finder.domains if _is_firms(m) and not _MAIL_PROVIDER.match(m["host"]))
    return next(hosts, None)


@feature(-3, "it has a word of an address")
def street_word(it: _Supplier) -> object:
    name = it.party.name
    in_name = any(each.overlaps(name) and each.end == name.end and each.means(Tag.STREET) for each in name.cell.labels)
    return in_name and not legal_form_of(it) and not large_type(it) and not it.domains()


@feature(+1.5, "the customer is another")
def customer_is_another(it: _Supplier) -> object:
    another = it.finder.has_customer or (has_address(it) and len(it.finder.addressed) > 1)
    return heads_the_page(it) and another and not only_name_at_head(it)


@feature(+3, "its address stands beside the customer's")
def faces_customer(it: _Supplier) -> object:
    """Level with a labelled customer, and the only one so: the customer's second address has a label too."""
    finder = it.finder
    rows = (finder.document.rows[mention.name.cell.row] for mention in it.party.mentions if mention.has_address)
    labelled = any(cell.has(Tag.CUSTOMER) and cell in finder.parties.customer_cells for row in rows for cell in row)
    return labelled and len(finder.addressed) == 1 and not it.is_unrivalled


@feature(-1.5, "it stands where a letter names its addressee, and nothing else names the customer")
def may_be_addressee(it: _Supplier) -> object:
    first, *_ = it.party.mentions
    unclaimed = not it.finder.has_customer and not any(m.label or m.signs for m in it.party.mentions)
    unclaimed = unclaimed and not in_imprint(it)
    in_window = first.name.cell.page == 0 and 0.12 < it.finder.document.depth(first.name.cell) < 0.4
    return unclaimed and in_window and first.has_address and not heads_the_page(it) and not return_address(it)


@feature(-3, "its address follows the invoice's number, and nothing else names the customer")
def under_the_number(it: _Supplier) -> object:
    finder, first = it.finder, it.party.mentions[0]
    if not heads_the_page(it) or finder.parties.customer_cells or len(finder.addressed) > 1 or large_type(it):
        return False
    numbers = finder.document.labels(Tag.INVOICE_NUMBER)
    return first.has_address and not first.label and any(each.cell.row < first.name.cell.row for each in numbers)


@feature(-2, "it follows a caption that is not known")
def after_unknown_caption(it: _Supplier) -> object:
    above = it.finder.document.above(it.party.name, 1)
    return above and above.text.endswith(":") and not above.labels


@feature(-5, "it looks like a place")
def place(it: _Supplier) -> object:
    if legal_form_of(it):
        return False
    above = it.finder.document.above(it.party.name, 0.8)
    in_address = it.party.name.after.startswith(",") and is_address(it.party.name.cell) and above and is_address(above)
    return in_address or is_place(it.name)


@feature(-5, "it is a brand or a short form of {}")
def brand(it: _Supplier) -> object:
    key, plain = name_key(it.name), not legal_form_of(it)
    if not plain and return_address(it):
        return False
    firms = (other.name.text for other in it.finder.firms if other is not it.party and has_form(other.name))
    return next((name for name in firms if _shortens(it.name, name) and (plain or name_key(name).endswith(key))), None)


@feature(+4, "the head of the page shows it as {}")
def under_its_brand(it: _Supplier) -> object:
    head = it.finder.letterhead
    if head is None or head is it.party or head.is_customer or has_form(head.name) or not legal_form_of(it):
        return False
    sharing = [
        other for other in it.finder.firms if has_form(other.name) and _shortens(head.name.text, other.name.text)
    ]
    return sharing == [it.party] and quoted(head.name.text)


@feature(-1, "only a picture shows it")
def only_in_picture(it: _Supplier) -> object:
    return all(it.finder.document.is_pictured(mention.name) for mention in it.party.mentions)


def _shortens(short: str, name: str) -> bool:
    """Sharing a later word, such as "Hotel", is not enough."""
    words = [word for word in plain_words(short) if word != "the"]
    return related(short, name) and (len(words) < 2 or words[0] in plain_words(name))


def _host(address: str) -> str | None:
    found = DOMAIN.search(address.lower())
    return found["host"] if found else None


def _is_firms(address: re.Match[str]) -> bool:
    """A web address or a mailbox such as info@, as against one person's."""
    return not address["user"] or bool(_FIRM_MAILBOX.fullmatch(address["user"]))


def _only_paid(party: Party) -> bool:
    """A factor is named as the payee and in the foot, and never at the head."""
    return not party.is_seller and party.mentions[0].is_as(Tag.PAYEE) and has_form(party.name)


def _has_traces_of_a_firm(finder: SupplierFinder) -> bool:
    """A web address or a legal form that is no party's. The first words are then just a heading."""
    document, parties = finder.document, finder.parties
    loose = set(document.cells).difference(parties.customer_cells, *(party.cells for party in parties.all))
    return bool(finder.domains) or any(
        cell.row not in document.priced_rows and legal_form(cell.span()) for cell in loose
    )
