"""The review page as its users meet it: in real Chromium, or through Flask's client where no script matters."""

import shutil
from contextlib import contextmanager

import pytest
from apscheduler.schedulers.background import BackgroundScheduler
from bs4 import BeautifulSoup
from werkzeug.datastructures import MultiDict

from billtray.store import users
from tests.support.servers import free_port, require

PASSWORD = "correct horse"
# Without these, Chromium calls Google at every start.
QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")


def add_user(office, name, password=PASSWORD):
    with office.wiring.store.write() as db:
        users.add(db, name, password)


@contextmanager
def running_page(office):
    """The review job in this process. Gives its address."""
    from billtray_review.job import ReviewJob

    office.configure(review=office.settings.get("review", {}) | {"port": free_port()})
    job = ReviewJob(office.wiring)
    job.start(BackgroundScheduler())
    try:
        yield office.wiring.config.review.address
    finally:
        job.stop()


@contextmanager
def running_chromium():
    from playwright.sync_api import sync_playwright

    path = require(shutil.which("chromium"), "Chromium", "apt install chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-gpu", "--no-first-run"])
        try:
            yield browser
        finally:
            browser.close()


def log_in(tab, name):
    tab.get_by_label("Name").fill(name)
    tab.get_by_label("Password").fill(PASSWORD)
    with tab.expect_navigation():
        tab.get_by_role("button", name="Log in").click()


@contextmanager
def logged_in_tab(browser, address, name, **options):
    """With cookies of its own. A script's error or a breach of the content policy fails the test."""
    with browser.new_context(base_url=address, **options) as context:
        context.set_default_timeout(90_000)
        tab, faults = context.new_page(), []
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        tab.goto("/login")
        log_in(tab, name)
        yield tab
        assert not faults


class Visitor:
    """Presses buttons by their words, and sends what a browser would send."""

    def __init__(self, app, address="127.0.0.1"):
        self.client = app.test_client()
        self.client.environ_base["REMOTE_ADDR"] = address

    def open(self, path, **options):
        return self._arrive(self.client.get(path, follow_redirects=True, **options))

    def log_in(self, name, password=PASSWORD, path="/login"):
        return self.open(path).press("Log in", name=name, password=password)

    def press(self, words, **typed):
        button = next(each for each in self.page.select("button") if words in self._words(each))
        form = self.page.find(id=button["form"]) if button.get("form") else button.find_parent("form")
        data = MultiDict()
        for field in form.select("input[name]:not([type=file]), select[name]"):
            if field.name == "select":
                data.add(field["name"], (field.select_one("[selected]") or field.option)["value"])
            elif field.get("type") != "checkbox" or field.has_attr("checked"):
                data.add(field["name"], field.get("value", ""))
        for name, value in typed.items():
            assert form.select(f"[name={name}]"), f"the form has no {name}"
            data[name] = value
        if button.get("name"):
            data[button["name"]] = button["value"]
        return self._arrive(self.client.post(form.get("action", self.path), data=data, follow_redirects=True))

    def _arrive(self, response):
        self.response, self.status = response, response.status_code
        self.path = response.request.full_path.rstrip("?")
        self.page = BeautifulSoup(response.text, "lxml")
        return self

    @staticmethod
    def _words(element):
        return " ".join(f"{element.get_text()} {element.get('aria-label', '')}".split())

    def texts(self, selector):
        return [self._words(each) for each in self.page.select(selector)]

    def value(self, name):
        return self.page.select_one(f"input[name={name}]")["value"]

    @property
    def refusal(self):
        return " ".join(self.texts("[role=alert]"))


@contextmanager
def review_app(office):
    from billtray_review.app import create_app
    from billtray_review.pool import AdapterPool

    pool = AdapterPool(office.wiring)
    try:
        yield create_app(pool)
    finally:
        pool.close()


@pytest.fixture(scope="module")
def chromium():
    with running_chromium() as browser:
        yield browser
