import json

from tests.support.servers import wait_until


def test_status_and_doctor_name_what_changed_since_the_running_daemon_started(office, command):
    def changed():
        return json.loads(command(office.config_path, "status", "--json").out)["config_changed"]

    (office.folder / "passwords").write_text("the first")
    office.configure(reading={"pdf_passwords_file": "passwords"})
    daemon = office.start("run", "daemon")
    wait_until(lambda: "Started" in office.log_path.read_text())
    office.config_path.write_text(f"# A remark\n{office.config_path.read_text()}")
    assert changed() == []
    (office.folder / "passwords").write_text("the second")
    office.configure(poll={"every": "5m"})
    assert changed() == ["poll", "secrets"]
    assert all("has changed since the daemon" in command(office.config_path, name).out for name in ("status", "doctor"))
    daemon.kill()
    daemon.wait()
    assert changed() == []
