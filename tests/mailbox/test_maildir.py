import os
import shutil
from pathlib import Path

import pytest

from billtray.domain.errors import ServiceDown
from billtray.domain.labels import Label
from tests.mailbox.mails import NOON, QUEUE, mail, queued, subjects


@pytest.fixture
def box(maildir_site, connect):
    return connect(maildir_site)


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_missing_root_is_an_outage_and_is_not_created(maildir_site, box, mount_point_stays):
    ref = queued(maildir_site, box)
    shutil.rmtree(maildir_site.path)
    if mount_point_stays:
        maildir_site.path.mkdir()
    for call in (box.prepare, lambda: box.under(QUEUE), lambda: box.find(ref), lambda: box.move(ref, Label.ERROR)):
        with pytest.raises(ServiceDown, match="no Maildir at"):
            call()
    assert not list(maildir_site.path.glob("*"))


def test_a_renamed_file_is_found_by_its_bytes(maildir_site, box):
    ref = queued(maildir_site, box)
    file = maildir_site.file("Invoice 1")
    file.rename(file.with_name(os.fsdecode(b"odd \xff name")))
    assert box.labels_at(ref.address) is None
    (place,) = box.find(ref)
    assert box.fetch(place.address.encode().decode()).ref.key == ref.key


def test_a_file_that_was_half_written_comes_again_whole(maildir_site, box):
    ref = queued(maildir_site, box)
    with maildir_site.file("Invoice 1").open("ab") as stream:
        stream.write(b"the rest")
    assert box.move(ref, Label.NO_PDF) is None
    assert box.under(QUEUE) != [ref.address]


def test_what_is_not_a_live_mail_is_not_listed(maildir_site, box):
    queued(maildir_site, box)
    cur = maildir_site.folder("FOR-PROCESSING") / "cur"
    (cur / ".hidden").write_bytes(mail("Hidden"))
    (cur / "1:2,ST").write_bytes(mail("Deleted"))
    (cur / "folder").mkdir()
    assert subjects(box, box.under(QUEUE)) == ["Invoice 1"]


def test_one_unreadable_file_is_no_outage(maildir_site, box, monkeypatch):
    bad, good = queued(maildir_site, box, "Bad"), queued(maildir_site, box, "Good")
    locked, real_open = maildir_site.file("Bad"), Path.open

    def refusing_open(path, *arguments, **options):  # a mode would not stop root
        if path == locked:
            raise PermissionError(13, "Permission denied")
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", refusing_open)
    with pytest.raises(ServiceDown, match="Permission denied"):
        box.fetch(bad.address)
    assert subjects(box, [bad.address, good.address]) == ["", "Good"]
    assert box.move(bad, Label.ERROR)


def test_a_missing_intake_folder_is_reported(maildir_site, connect):
    with pytest.raises(ServiceDown, match=r"mailbox\.intake"):
        connect(maildir_site, intake="Invoices").intake(NOON)


def test_new_folders_are_shared_like_the_root_without_chmod(maildir_site, box, monkeypatch):
    maildir_site.path.chmod(0o2770)
    monkeypatch.delattr(Path, "chmod")  # systemd's RestrictSUIDSGID refuses it
    box.prepare()
    assert (maildir_site.folder("REVIEW") / "new").stat().st_mode & 0o7777 == 0o2770
