"""Which of Gmail's label ids stand for the states. People delete, rename and re-create labels at any time."""

import re
import time
from collections.abc import Collection
from contextlib import suppress

from billtray.domain.labels import Label
from billtray.mailbox.failures import down
from billtray.mailbox.gmail.api import GmailApi, Rejected

_TRUSTED_SECONDS = 3600  # a renamed label keeps its id, so no error ever tells of it


def _search_name(name: str) -> str:
    """The label as Gmail's search spells it. Names that agree in this count as one."""
    return re.sub(r"[\s/]", "-", name.lower())


class LabelIds:
    def __init__(self, api: GmailApi, prefix: str) -> None:
        self._api = api
        self._prefix = prefix
        self.names: dict[str, str] = {}  # of all labels, by id
        self._listed_at = -float("inf")

    def refresh(self) -> bool:
        """Reloads the labels, and returns whether any changed."""
        before = self.names
        self.names = {label["id"]: label["name"] for label in self._api.call("labels.list").get("labels", [])}
        self._listed_at = time.monotonic()
        return self.names != before

    def named(self, name: str) -> str | None:
        if time.monotonic() - self._listed_at > _TRUSTED_SECONDS:
            self.refresh()
        return next((id_ for id_, known in self.names.items() if _search_name(known) == _search_name(name)), None)

    def term(self, id_: str) -> str:
        """The search term for the label's mail."""
        return f"label:{_search_name(self.names[id_])}"

    def states(self) -> dict[Label, str]:
        return {label: id_ for label in Label if (id_ := self.named(self._prefix + label))}

    def existing(self, label: Label) -> str | None:
        if label not in self.states():
            self.refresh()
        return self.states().get(label)

    def created(self, label: Label) -> str:
        if id_ := self.existing(label):
            return id_
        name = self._prefix + label
        for slash in re.finditer("/", name):  # Gmail nests a label only under one that exists
            if not self.named(parent := name[: slash.start()]):
                with suppress(Rejected):  # a reserved name; the label then shows with its slash
                    self._create(parent)
        try:
            return self._create(name)
        except Rejected as error:
            if id_ := self.existing(label):
                return id_  # another process was quicker
            raise down(f"Cannot create the label {name}. {error}", needs_person=True) from None

    def _create(self, name: str) -> str:
        id_ = str(self._api.call("labels.create", body={"name": name})["id"])
        self.names[id_] = name
        return id_

    def states_among(self, ids: Collection[str]) -> frozenset[Label]:
        if not self.names.keys() >= set(ids):
            self.refresh()  # an id that is new here may be a state label, made again
        return frozenset(label for label, id_ in self.states().items() if id_ in ids)
