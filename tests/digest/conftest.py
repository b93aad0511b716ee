import pytest


@pytest.fixture
def office(office, smtp):
    office.configure(poll={"every": "1m"}, digest={"to": "ana@office.example", "smtp": smtp.config})
    return office
