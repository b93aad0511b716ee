"""What a person can do with a supplier."""

from billtray.domain.errors import Refused
from billtray.domain.knowledge import forgotten, merged
from billtray.domain.reasons import Reason
from billtray.domain.steps import Step
from billtray.pipeline.adapters import Adapters
from billtray.pipeline.cases.learning import TEACHABLE
from billtray.pipeline.steps.rechecks import look_again
from billtray.store import cases, suppliers


def merge(adapters: Adapters, alias_id: int, main_id: int) -> None:
    """Two entries are one firm."""
    if alias_id == main_id:
        raise Refused("A supplier cannot be merged into itself. Pick another.")
    with adapters.store.write() as db:
        suppliers.save(db, merged(suppliers.get(db, main_id), suppliers.get(db, alias_id)))
        suppliers.replace_with(db, alias_id, main_id)
        look_again(db, Step.REREAD, cases.waiting_ids(db, (*TEACHABLE, Reason.WRONG_SUPPLIER), main_id))


def forget(adapters: Adapters, supplier_id: int, what: str, value: str = "") -> None:
    with adapters.store.write() as db:
        suppliers.save(db, forgotten(suppliers.get(db, supplier_id), what, value))
