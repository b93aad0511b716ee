"""The checks between a reading and a post: supplier, our own earlier cases, and orders."""

from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection

from billtray.clock import now
from billtray.config import Config
from billtray.domain.books.posts import PostState
from billtray.domain.books.tracker import KnownInvoice
from billtray.domain.cases.case import Case, State, moved
from billtray.domain.documents import Document, Obstacle
from billtray.domain.duplicates import Match, Verdict, judge_invoice
from billtray.domain.invoice import DocumentType, Field
from billtray.domain.knowledge import trusted
from billtray.domain.orders import OrderBook, OrderMatch, match_orders, orders_named
from billtray.domain.reading import Doubt, Supplier
from billtray.domain.reasons import Reason
from billtray.domain.suppliers import called, identify
from billtray.pipeline.cases import duplicates
from billtray.pipeline.mail import outcomes
from billtray.store import cases, documents, mails, posts, suppliers


@dataclass(frozen=True, slots=True)
class Checks:
    """Holds the order book, because that must be fetched before a transaction begins."""

    config: Config
    book: OrderBook | None

    @property
    def today(self) -> date:
        return now().astimezone(self.config.timezone).date()

    def assess(self, db: Connection, case: Case, *, tell: bool) -> Case:
        """Run every check on the selected document, and store the case as waiting or ready."""
        document, supplier_before = documents.get(db, case.selected), case.supplier_id
        supplier, supplier_doubts = self.supplier_of(db, document)
        obstacle = None if case.resolutions else self._obstacle(db, case, document, supplier)
        if obstacle != document.obstacle:
            documents.update(db, document.sha256, obstacle=obstacle)
        orders = self.match(db, case.id, document, supplier)
        doubts = (
            *_of_its_past(db, case),
            *([Doubt(obstacle.reason, obstacle.detail)] if obstacle else []),
            *document.doubts,
            *supplier_doubts,
            *(doubt for doubt in (orders.doubts if orders else ()) if doubt.reason not in document.confirmed.waived),
        )
        revises = obstacle is not None and obstacle.reason == Reason.REVISION_REVIEW
        state = State.REVISION_REVIEW if revises else State.WAITING if doubts else State.READY
        case = replace(
            case,
            invoice=document.invoice,
            supplier_id=supplier.id if supplier else None,
            number_may_be_misread=document.number_may_be_misread,
        )
        case = cases.save(db, moved(case, state, doubts, now()))
        if supplier_before and supplier_before != case.supplier_id:
            suppliers.drop_if_unused(db, supplier_before)
        if supplier and not doubts and (now_known := trusted(supplier, document.invoice)) != supplier:
            suppliers.save(db, now_known)
        if not case.resolutions and Reason.POST_UNCONFIRMED not in case.reasons:
            # Taken from the order now, so that a second invoice cannot take it before the post.
            cases.set_billed(db, case.id, orders.billed if orders and not doubts else ())
        outcomes.follow(db, case, tell=tell)
        return case

    def supplier_of(self, db: Connection, document: Document) -> tuple[Supplier | None, tuple[Doubt, ...]]:
        """The document's supplier, added if it is plainly new, and the doubts that no person has waived."""
        name = document.invoice.supplier
        if not name or not document.is_certain(Field.SUPPLIER) or document.invoice.document_type == DocumentType.OTHER:
            return None, ()
        known = suppliers.known(db)
        identity = identify(document.invoice, known)
        waived = document.confirmed.waived
        supplier, doubts = identity.supplier, tuple(each for each in identity.doubts if each.reason not in waived)
        if supplier is None and not doubts:
            supplier = called(known, name) or suppliers.add(db, name)
        if self.config.review.new_suppliers and supplier and not supplier.trusted and Reason.NEW_SUPPLIER not in waived:
            doubts += (Doubt(Reason.NEW_SUPPLIER, f"Nothing from {name} was booked before."),)
        return supplier, doubts

    def judge(self, rows: list[KnownInvoice], document: Document, supplier: Supplier | None) -> Verdict:
        return judge_invoice(
            [row for row in rows if document.may_repeat(row)],
            document.invoice,
            supplier=supplier,
            number_may_be_misread=document.number_may_be_misread,
            today=self.today,
            trust_number=self.config.duplicates.trust_number,
        )

    def match(self, db: Connection, case_id: int, document: Document, supplier: Supplier | None) -> OrderMatch | None:
        """None without orders, and while the values that matching rests on are in doubt."""
        if self.book is None or self.config.orders is None or supplier is None:
            return None
        if not document.is_certain(Field.DOCUMENT_TYPE, Field.CURRENCY, Field.TOTAL):
            return None
        billed = cases.billed_by_others(db, case_id, orders_named(document.invoice, self.book))
        rules = self.config.orders.rules
        return match_orders(document.invoice, self.book, billed, supplier_names=supplier.names, rules=rules)

    def _obstacle(self, db: Connection, case: Case, document: Document, supplier: Supplier | None) -> Obstacle | None:
        """An obstacle stands until a person lifts it, or the case that it points to is gone."""
        stored = document.obstacle
        original_id = stored.row.case_id if stored and stored.row else None
        if stored and (
            not original_id or (original_id != case.id and duplicates.standing(cases.by_id(db, original_id)))
        ):
            return stored
        if not document.is_certain(Field.INVOICE_NUMBER):
            return None
        alike = duplicates.standing(cases.resembling(db, document, supplier.id if supplier else None))
        # Of two waiting cases only the later is held, or each would wait for the other.
        ahead = [other for other in alike if other.id < case.id or (other.id != case.id and _is_committed(other))]
        verdict = self.judge(duplicates.rows_of(db, ahead), document, supplier)
        return None if verdict.match == Match.NONE else duplicates.obstacle_of(verdict)


def _is_committed(case: Case) -> bool:
    return bool(case.resolutions) or case.state == State.READY or Reason.POST_UNCONFIRMED in case.reasons


def _of_its_past(db: Connection, case: Case) -> list[Doubt]:
    post = posts.of_case(db, case.id)
    if post and post.state == PostState.UNCONFIRMED and not case.resolutions:
        return [Doubt(Reason.POST_UNCONFIRMED, "It was sent, and no answer or look-up showed that it was saved.")]
    files = outcomes.unsettled(db, case.id)
    if not case.decided_by and files and all(mails.get(db, each.mail_id).withdrawn_at for each in files):
        return [Doubt(Reason.WITHDRAWN)]
    return []
