import pytest

from billtray.domain.search_terms import terms_in, terms_sought


def finds(typed, text):
    terms = set(terms_in(text))
    return all(
        any(each.startswith(term.text) for each in terms) if term.is_prefix else term.text in terms
        for term in terms_sought(typed)
    )


@pytest.mark.parametrize(
    ("text", "found_by", "not_by"),
    [
        (
            "1234.50",
            ["1,234.50", "1.234,50 €", "1234,5", "1 234,50", "1'234.50", "1234", "1,234"],
            ["234.50", "1234.05"],
        ),
        ("Total:€1.234,50", ["1234.5", "total"], ["123.45"]),
        ("2 120.00", ["120.00"], ["2120.00"]),
        ("RE-2026/0042", ["re20260042", "2026-0042", "0042", "42", "RE 2026", "re-2026-42"], ["2027", "43"]),
        ("NP1042", ["NP-1042", "np 1042"], ["NP-1043"]),
        ("Müller & Søn Straße", ["muller", "Mueller", "MÜLLER son", "strasse"], ["miller"]),
        ("Ana <billing@north-wind.example>", ["billing@north-wind.example", "northwind", "wind"], ["south"]),
        ("03.12.2026", ["03.12.2026"], ["3.12"]),
        ("Ромашка", ["ромаш"], ["машка"]),
    ],
)
def test_a_text_is_found_as_people_type_it(text, found_by, not_by):
    assert [typed for typed in found_by + not_by if finds(typed, text)] == found_by


def test_terms_hold_nothing_that_a_query_language_would_read():
    assert [term.text for term in terms_sought('"a" OR b* -c:* & \x00\\d')] == ["a", "or", "b", "c", "d"]
