import os
import pwd
import shutil
from contextlib import closing

import pytest

from billtray.domain.errors import BilltrayError
from billtray.store.schema import open_store
from tests.support.invoices import invoice_pdf


def test_others_cannot_read_the_store_even_in_an_open_folder(tmp_path):
    tmp_path.chmod(0o755)
    with closing(open_store(tmp_path)) as store, store.write():
        modes = {path.name: path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")}
    assert "billtray.db-wal" in modes
    assert not any(modes.values())


def test_a_state_directory_that_cannot_be_made_is_one_clear_line(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BilltrayError, match=r"^Cannot use the state directory .*file/state: Not a directory\. .*$"):
        open_store(tmp_path / "file/state")


@pytest.mark.skipif(os.geteuid() != 0, reason="is about what root leaves behind")
@pytest.mark.parametrize("dry_run", [False, True])
def test_what_root_creates_belongs_to_the_services_user(office, dry_run):
    office.configure(dry_run=dry_run)
    shutil.chown(office.state_dir, "nobody")
    office.deliver("Invoice", invoice_pdf("A-1001"))
    assert "1 PROCESSED" in office.run("sweep").stdout
    made = list(office.state_dir.rglob("*"))
    assert {"locks", "first-start"} <= {path.name for path in made}
    assert {path.stat().st_uid for path in made} == {pwd.getpwnam("nobody").pw_uid}
