"""Which of the parties sent the invoice."""

import re
from collections.abc import Iterator

from billtray.domain.invoice import Field
from billtray.domain.reading import Doubt
from billtray.domain.reasons import Reason
from billtray.domain.suppliers import name_key, plain_words
from billtray.reading.layout.document import Document
from billtray.reading.layout.names import is_address, legal_form
from billtray.reading.layout.options import RULED_OUT, Option, Options, quoted
from billtray.reading.layout.parties import Mention, Parties, Party
from billtray.reading.layout.sheet import Cell
from billtray.reading.vocabulary import Tag

DOMAIN = re.compile(r"(?:(?P<user>[\w.+-]{1,40})@|www\.|https?://)(?P<host>(?:[a-z\d-]{1,40}\.){1,4}[a-z]{2,10})\b")
_FIRM_MAILBOX = re.compile(r"info|hello|contact|kontakt|office|sales|support|billing|service|mail|help|team")
_LETTERHEAD = 0.14  # of the page's height; an envelope's window starts below it
_CREDENTIALS = (Tag.REGISTER, Tag.TAX_ID, Tag.CONTACT, Tag.BANK_ACCOUNT)


class SupplierFinder:
    def __init__(self, document: Document, parties: Parties, sender: str) -> None:
        self._document = document
        self._parties = parties
        self._sender = DOMAIN.search(sender.lower())
        self._domains = [
            (cell, match)
            for cell in document.cells
            if "." in cell.text and cell not in parties.customer_cells and not cell.has(Tag.THIRD_PARTY)
            for match in DOMAIN.finditer(cell.folded)
        ]
        self._open = [party for party in parties.all if not party.is_customer and not self._is_bystander(party)]
        self._addressed = [party for party in self._open if any(m.has_address or m.label for m in party.mentions)]
        self._firms = [party for party in self._open if party in self._addressed or legal_form(party.name)]
        self._has_customer = any(party.is_customer for party in parties.all)
        self._letterhead = self._find_letterhead()
        self.options = Options()
        self.party_of: dict[str, Party] = {}
        for party in parties.all:
            self._weigh(party)
        if all(option.score < 0.6 for option in self.options.values()):
            self._offer_by_mailbox()
        if best := self.options.best:
            self._doubt_second_letterhead(best)

    @property
    def best_party(self) -> Party | None:
        best = self.options.best
        return self.party_of.get(name_key(best.value)) if best and best.score > RULED_OUT else None

    def cells_with_domain_of(self, name: str) -> list[Cell]:
        return [cell for cell, match in self._domains if _owns(name, match["host"])]

    def _offer_by_mailbox(self) -> None:
        """Where the name is only a logo, a sentence may still spell what "hello@" is followed by."""
        for _, match in self._domains:
            stem = re.compile(rf"(?<![\w@./-]){re.escape(match['host'].split('.')[0])}(?![\w@-]|\.\w)")
            for cell in self._document.cells if _FIRM_MAILBOX.fullmatch(match["user"] or "") else ():
                found = stem.search(cell.folded)
                if found and cell.text[found.start()].isupper() and name_key(found[0]) not in self.options:
                    party = Party([Mention(cell.span(*found.span()))])
                    self._open.append(party)
                    self._weigh(party)
                    return

    def _weigh(self, party: Party) -> None:
        name = party.name
        option = Option(name.text.rstrip(" ,"), 0.3, name)
        if party.is_customer:
            option.limit(0.1, "it is the customer")
        elif party not in self._open:
            option.limit(0.1, "it is a bank, a printer or the like")
        else:
            grounds = list(self._grounds(party))
            if not grounds:
                return
            # Not capped at 1 yet, so that the better of two good candidates keeps its lead.
            option.score = round(0.3 + sum(points for points, _ in grounds), 2)
            option.why = [why for _, why in grounds]
            option.misread = not any(
                self._document.is_legible(m.name) for m in party.mentions if m.name.text == name.text
            )
        self.options[name_key(option.value)] = option
        self.party_of[name_key(option.value)] = party

    def _grounds(self, party: Party) -> Iterator[tuple[float, str]]:
        """An unlabelled customer has a legal form and an address too, so these two alone never suffice."""
        mentions = party.mentions
        has_form = legal_form(party.name) is not None
        addressed = any(mention.has_address for mention in mentions)
        for mention in mentions:
            if mention.label and mention.is_as(Tag.SUPPLIER):
                yield 0.65, f"stands by {quoted(mention.label.text)}"
                break
        if any(mention.is_as(Tag.PAYEE) for mention in mentions):
            yield 0.3, "it is to be paid"
        if has_form:
            yield 0.15, "it has a legal form"
        if addressed:
            yield 0.1, "an address follows it"
        if party is self._letterhead:
            yield 0.35, "it heads the first page"
        if any(map(self._is_return_address, mentions)):
            yield 0.35, "it begins a one-line address"
        elif (has_form or addressed) and any(self._in_imprint(mention) for mention in mentions):
            yield 0.35, "it stands in the foot, among a firm's particulars"
        elif any(cell.has(*_CREDENTIALS) for m in mentions if m.has_address for cell in m.block):
            yield 0.1, "a phone or tax number follows it"
        yield from self._domain_grounds(party)
        rivals = [other for other in self._firms if other is not party]
        if not rivals and party is self._letterhead:
            yield 0.2, "no other firm could be meant"
        elif not rivals and (addressed or has_form) and self._has_customer:
            yield 0.3, "it is the only firm besides the customer"
        elif party is self._letterhead and (self._has_customer or (addressed and len(self._addressed) > 1)):
            yield 0.1, "the customer is another"
        elif addressed and any(self._faces_customer(mention) for mention in mentions):
            yield 0.25, "its address stands beside the customer's"

    def _domain_grounds(self, party: Party) -> Iterator[tuple[float, str]]:
        own_cells = party.cells
        best = (0.0, "")
        for cell, match in self._domains:
            if _owns(party.name.text, match["host"]):
                # Customers' own addresses are printed too, mostly in their block.
                if match["user"] and not _FIRM_MAILBOX.fullmatch(match["user"]):
                    points = 0.05 if cell in own_cells else 0.15
                elif cell in own_cells:
                    points = 0.15 if match["user"] else 0.3
                else:
                    points = 0.4 if self._parties.in_foot(cell) else 0.3
                best = max(best, (points, f"it matches {match['host']}"))
        if best[0]:
            yield best
        if self._sender and _owns(party.name.text, self._sender["host"]):
            yield 0.05, "it matches the mail's sender"  # a mere hint, as customers forward their invoices

    def _find_letterhead(self) -> Party | None:
        """The party named first, unless another is level with it or it sits where a customer's address would."""
        document = self._document
        named = sorted(
            (
                (m, party)
                for party in self._parties.all
                for m in party.mentions
                if m.name.cell.page == 0 and m.name.start < 3
            ),
            key=lambda pair: pair[0].name.cell.top,
        )
        if not named:
            return None
        first, party = named[0]
        cell = first.name.cell
        solid = [(m, other) for m, other in named if m.has_address or legal_form(m.name)]
        if not any(other is party for _, other in solid) or not legal_form(party.name):
            # A slogan or a person above the firm's name.
            party = next((other for m, other in solid if m.name.cell in first.block[1:3] and legal_form(m.name)), party)
        level = [other for m, other in solid if other is not party and m.name.cell.top < cell.bottom + cell.height / 2]
        if any(not other.is_customer and other.mentions[0].name.cell not in first.block for other in level):
            return None
        earlier = [other for other in document.cells[: document.cells.index(cell)] if other.row < cell.row]
        if any(is_address(other) and len(other.text) > 10 for other in earlier):
            return None  # the letterhead is a logo and an address
        high = document.depth(cell) < _LETTERHEAD and len(earlier) < 8
        first_words = len(earlier) < 3 and document.depth(cell) < 0.35
        till_roll = len(self._addressed) == 1 and any(
            line.has(Tag.CONTACT) and "@" not in line.text for line in first.block
        )
        return party if high or (first_words and (self._has_customer or not first.has_address or till_roll)) else None

    def _doubt_second_letterhead(self, best: Option) -> None:
        """Two firms' invoices in one file may share a number."""
        document = self._document
        numbered = {label.cell.page for label in document.labels(Tag.INVOICE_NUMBER)} - {0}
        for party in self._firms:
            cell = min((mention.name.cell for mention in party.mentions), key=lambda each: each.row)
            heads_page = cell.page in numbered and document.rows[cell.row - 1][0].page < cell.page
            if heads_page and party is not self.best_party:
                detail = f"Page {cell.page + 1} seems to start an invoice from {party.name.text}."
                best.veto = Doubt(Reason.UNSURE_SUPPLIER, detail, Field.SUPPLIER)

    def _faces_customer(self, mention: Mention) -> bool:
        """Level with a labelled customer, and the only one so: the customer's second address has a label too."""
        row = self._document.rows[mention.name.cell.row]
        labelled = any(cell.has(Tag.CUSTOMER) and cell in self._parties.customer_cells for cell in row)
        return labelled and mention.has_address and len(self._addressed) == 1

    def _is_return_address(self, mention: Mention) -> bool:
        rest = mention.name.after
        return (
            mention.name.start < 3
            and bool(re.match(r" ?[-–—·•|●▪*/,] ?\S.*(\d\D+\d{4}|\d{4}\D+\d)", rest))
            and is_address(mention.name.cell)
        )

    def _in_imprint(self, mention: Mention) -> bool:
        document, cell = self._document, mention.name.cell
        if not self._parties.in_foot(cell):
            return False
        return "©" in cell.text or any(other.has(*_CREDENTIALS) for other in document.near(cell, 3))

    def _is_bystander(self, party: Party) -> bool:
        if any(mention.is_as(Tag.SUPPLIER) for mention in party.mentions):
            return False
        return all(map(self._stands_by, party.mentions))

    def _stands_by(self, mention: Mention) -> bool:
        document, cell = self._document, mention.name.cell
        if cell.page == 0 and cell.row < 3 and mention.name.start == 0:
            return False
        lead: list[Cell | None] = [cell, document.left_of(cell), document.above(mention.name, 1)]
        introduced = [each for each in lead if each and (each is cell or each.text.endswith(":"))]
        if any(each.has(Tag.THIRD_PARTY) for each in introduced) or re.search(
            r"bank|banc|banq", name_key(mention.name.text)
        ):
            return True
        if mention.label is None and any(
            label.means(Tag.BANK, Tag.PERSON) and (each is not cell or label.start < mention.name.end)
            for each in introduced
            for label in each.labels
        ):
            return True
        # Philippine invoices name their accredited printer at the foot.
        imprint = any(re.search(r"accredit|printer|to print", each.folded) for each in document.near(cell, 3))
        return imprint and cell.row >= len(document.rows) - 8


def _owns(name: str, host: str) -> bool:
    key, words = name_key(name), plain_words(name)
    for part in host.replace("-", "").split(".")[:-1]:
        if len(part) >= 3 and (part == key or part == words[0] or (len(key) >= 4 and key in part)):
            return True
        if len(part) >= 5 and (
            key.startswith(part) or sum(len(word) for word in words if word in part) >= len(part) > len(words[0])
        ):
            return True
    return False
