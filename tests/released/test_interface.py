from tests.released.interface import FOLDER, interface


def test_everything_that_a_release_offered_is_still_there(office):
    released = {line for file in FOLDER.glob("*.txt") for line in file.read_text().splitlines()}
    assert len(released) > 500
    assert sorted(released - interface(office)) == []
