import pytest

from billtray.domain.labels import Label, label_of


@pytest.mark.parametrize(
    ("outcomes", "label"),
    [
        ("", "NO-PDF"),
        ("DUPLICATE NO-PDF", "DUPLICATE"),
        ("DUPLICATE PROCESSED", "PROCESSED"),
        ("PROCESSED REVIEW", "REVIEW"),
        ("REVIEW ERROR", "ERROR"),
        ("ERROR FOR-PROCESSING", "FOR-PROCESSING"),
    ],
)
def test_the_most_pressing_outcome_gives_the_label(outcomes, label):
    assert label_of(map(Label, outcomes.split()), held=False) == label
    assert label_of(map(Label, outcomes.split()), held=True) == "PROCESSING"
