"""Which supplier an invoice is from, and when two names are one."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz.distance import OSA

from billtray.domain.invoice import Invoice
from billtray.domain.reading import Doubt, Supplier
from billtray.domain.reasons import Reason

# Each form is written without its dots and spaces, so "sp. z o.o." is spzoo.
_LEGAL_FORM = re.compile(
    "inc|incorporated|corp|corporation|co|company|ltd|limited|llc|llp|lp|plc|pty|pte|pvt|opc|sdn|bhd"
    "|gmbh|gesmbh|mbh|ag|kg|kgaa|ohg|gbr|ug|haftungsbeschrankt|ek|ev|eg|se"
    "|sa|sas|sasu|sarl|eurl|snc|cie|sl|slu|sau|sadecv|srl|srls|spa|lda|ltda|unipessoal"
    "|bv|nv|vof|bvba|spzoo|spk|spj|spolkaakcyjna|spolkazograniczonaodpowiedzialnoscia|sro|spolsro"
    "|as|ab|aps|oy|oyj|kft|zrt"
)
_LONGEST_FORM = 4  # words
_LEADING = re.compile("the|sarl|sas|sasu|eurl|firma")
_AND = ("and", "und", "et")
# Two names that share only words like these have nothing in common.
_COMMONPLACE = re.compile(
    "trad(e|ers?|ing)|suppl(y|ies|iers?)|servi[cz]\\w*|solutions?|systems?|group|gruppe|holdings?|international|global"
    "|enterprises?|industr\\w+|logisti\\w+|consult\\w+|partners?|products?|tech\\w*|office|marketing|general|sons?"
    "|philippines|europe|vendor|van|von|der|del|des|les|los"
)
_PLAIN_LETTERS = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "'": "", "’": ""})
_LOOK_ALIKES = str.maketrans("авекмнорстухѕіјԁαβεηικμνορτυχζ01i5", "abekmhopctyxsljdabehlkmnoptyxzolls")


@dataclass(frozen=True, slots=True)
class Identity:
    supplier: Supplier | None
    doubts: tuple[Doubt, ...] = ()


def plain_words(text: str) -> list[str]:
    """The words of a text without case, accents, punctuation or "and"."""
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [word for word in re.findall(r"[^\W_]+", bare) if word not in _AND]


@lru_cache(maxsize=4096)
def _name_words(name: str) -> tuple[str, ...]:
    words = plain_words(name)
    if len(words) > 1 and _LEADING.fullmatch(words[0]):
        del words[0]
    while length := _legal_form_length(words):
        del words[-length:]
    return tuple(words)


def _legal_form_length(words: list[str]) -> int:
    """How many of the last words are a legal form. The first word never is."""
    lengths = range(min(_LONGEST_FORM, len(words) - 1), 0, -1)
    return next((length for length in lengths if _LEGAL_FORM.fullmatch("".join(words[-length:]))), 0)


def name_key(name: str) -> str:
    """A name without case, accents, spacing, punctuation or legal form."""
    return "".join(_name_words(name)) or name.strip()


def same_name(a: str, b: str) -> bool:
    return name_key(a) == name_key(b) != ""


def resembles(a: str, b: str) -> bool:
    """Whether a person could take one name for the other: look-alike letters, a typo, or an added word."""
    if _outline(a) == _outline(b):
        return True
    words_a, words_b = _name_words(a), _name_words(b)
    only_a = [word for word in words_a if word not in words_b]
    only_b = [word for word in words_b if word not in words_a]
    if not only_a or not only_b:
        return len(only_a + only_b) <= 2 and any(_is_telling(word) for word in words_a if word in words_b)
    if len(only_a) == len(only_b) <= 2:
        return all(map(_is_typo, only_a, only_b))
    return _is_typo("".join(only_a), "".join(only_b))


def related(a: str, b: str) -> bool:
    """Whether two names may be one firm's. Wider than `resembles`: a telling word or the initials are enough."""
    words_a, words_b = _name_words(a), _name_words(b)
    telling_a, telling_b = filter(_is_telling, words_a), list(filter(_is_telling, words_b))
    if _numbered_apart(name_key(a), name_key(b)):
        return resembles(a, b)
    return (
        resembles(a, b)
        or any(one == other or _is_typo(one, other) for one in telling_a for other in telling_b)
        or name_key(a) == "".join(word[0] for word in words_b)
        or name_key(b) == "".join(word[0] for word in words_a)
    )


def _outline(name: str) -> str:
    return name_key(name).translate(_LOOK_ALIKES).replace("rn", "m").replace("vv", "w")


def _is_telling(word: str) -> bool:
    return len(word) >= 3 and not word.isdigit() and not _COMMONPLACE.fullmatch(word)


def _numbered_apart(a: str, b: str) -> bool:
    """Branch 12 is not a slip for Branch 13."""
    digits_a, digits_b = re.findall(r"\d+", a), re.findall(r"\d+", b)
    return bool(digits_a and digits_b) and digits_a != digits_b


def _is_typo(a: str, b: str) -> bool:
    # One slip only, since two turn Northgate into Southgate; and none in initials, where ABC is not ABD.
    return max(len(a), len(b)) >= 4 and not _numbered_apart(a, b) and OSA.distance(a, b, score_cutoff=1) <= 1


def compact(identifier: str) -> str:
    return re.sub(r"[\W_]", "", identifier).upper()


def _same_tax_id(a: str, b: str) -> bool:
    # Swiss and Norwegian ids may end in the tax's name, and a Philippine one in a branch code.
    a, b = (re.sub(r"(MWST|TVA|IVA|MVA)$|(?<=^\d{9})(000|00\d{3})$", "", compact(each)) for each in (a, b))
    shorter, longer = sorted((a, b), key=len)
    return longer.endswith(shorter) and bool(re.fullmatch("([A-Z]{2,3})?", longer.removesuffix(shorter)))


def new_accounts(named: Iterable[str], on_record: Iterable[str]) -> list[str]:
    known = set(map(compact, on_record))
    return [account for account in named if compact(account) not in known]


def identify(invoice: Invoice, suppliers: Sequence[Supplier]) -> Identity:
    """The known supplier that the invoice's name, tax id and bank accounts all point to, if there is one."""
    name = invoice.supplier or ""
    clues = _clues(invoice, suppliers)
    if not clues:
        return Identity(None, _look_alike(name, suppliers))

    first, *others = clues.values()
    fitting = [supplier for supplier in first if all(supplier in found for found in others)]
    if len(fitting) > 1:  # sister companies may differ only in their legal form
        fitting = [each for each in fitting if plain_words(name) in map(plain_words, each.names)]
    if len(fitting) != 1:
        pointers = (f"{clue} belongs to {' and '.join(each.name for each in found)}" for clue, found in clues.items())
        return _conflict(f"The {', and the '.join(pointers)}.")

    supplier = fitting[0]
    if name and not any(related(name, known) for known in supplier.names):
        return _conflict(f"The {next(iter(clues))} belongs to {supplier.name}, but the invoice is from {name}.")
    if invoice.tax_id and supplier.tax_ids and not _has_tax_id(supplier, invoice.tax_id):
        on_record = ", ".join(supplier.tax_ids)
        return _conflict(f"{supplier.name} has the tax id {on_record}, but the invoice gives {invoice.tax_id}.")
    if supplier.bank_accounts and (new := new_accounts(invoice.bank_accounts, supplier.bank_accounts)):
        on_record = ", ".join(supplier.bank_accounts)
        detail = f"The invoice names the account {', '.join(new)}, but {supplier.name} has {on_record} on record."
        return Identity(supplier, (Doubt(Reason.BANK_ACCOUNT_CHANGED, detail),))
    return Identity(supplier)


def _clues(invoice: Invoice, suppliers: Sequence[Supplier]) -> dict[str, list[Supplier]]:
    """Each thing on the invoice that is on record, with the suppliers that have it."""
    clues = {}
    if name := invoice.supplier:
        clues[f"name {name}"] = [each for each in suppliers if any(same_name(name, known) for known in each.names)]
    if tax_id := invoice.tax_id:
        clues[f"tax id {tax_id}"] = [each for each in suppliers if _has_tax_id(each, tax_id)]
    for account in invoice.bank_accounts:
        clues[f"account {account}"] = [each for each in suppliers if not new_accounts([account], each.bank_accounts)]
    return {clue: found for clue, found in clues.items() if found}


def _has_tax_id(supplier: Supplier, tax_id: str) -> bool:
    return any(_same_tax_id(tax_id, known) for known in supplier.tax_ids)


def _look_alike(name: str, suppliers: Sequence[Supplier]) -> tuple[Doubt, ...]:
    for supplier in suppliers:
        if name and any(resembles(name, known) for known in supplier.names):
            return (Doubt(Reason.SIMILAR_SUPPLIER, f"{name} is new, and resembles {supplier.name}."),)
    return ()


def _conflict(detail: str) -> Identity:
    return Identity(None, (Doubt(Reason.SUPPLIER_CONFLICT, detail),))
