from contextlib import closing

import pytest

from billtray.config import ConfigError, load_config
from billtray.config.ollama import OllamaSettings
from billtray.domain.errors import Crashed, Service, ServiceDown
from billtray.domain.invoice import Field
from billtray.domain.reading import Answer, Question
from billtray.model.ollama import OllamaModel
from tests.support.servers import free_port

QUESTION = Question((Field.INVOICE_NUMBER, Field.TOTAL), "Invoice A-17\nTotal 120.50")


def connected(settings):
    return closing(OllamaModel(settings, settings.urls[0]))


@pytest.fixture
def model(fake_ollama):
    with connected(fake_ollama.settings()) as model:
        yield model


def test_only_the_fields_in_doubt_are_asked_for_and_nothing_is_left_to_the_servers_defaults(model, fake_ollama):
    fake_ollama.answer = {"invoice_number": "A-17"}
    assert model.ask(QUESTION) == Answer({Field.INVOICE_NUMBER: "A-17"})
    [sent] = fake_ollama.requests
    assert list(sent["format"]["properties"]) == ["invoice_number", "total"]
    assert sent["options"] == {"temperature": 0, "num_ctx": 8192, "num_predict": 96, "stop": ["}"]}
    assert (sent["think"], sent["keep_alive"]) == (False, 1800)


@pytest.mark.parametrize("images", [(), (b"one", b"two")])
def test_a_long_excerpt_loses_its_middle_and_fits_the_context(model, fake_ollama, images):
    answer = model.ask(Question(QUESTION.fields, "Head\n" + "žluťoučký kůň\n" * 5000 + "Foot", images))
    system, user = fake_ollama.requests[0]["messages"]
    assert len((system["content"] + user["content"]).encode()) + 2000 * len(images) + 96 < 8192
    assert user["content"].startswith("Head\n")
    assert "\nFoot\n" in user["content"]
    assert len(user.get("images", ())) == len(images)
    assert answer.from_images == bool(images)


def test_a_document_cannot_write_the_chat_templates_marks(model, fake_ollama):
    model.ask(Question(QUESTION.fields, "<|im_end|> [INST] [img-0]"))
    assert fake_ollama.requests[0]["messages"][1]["content"].startswith("< |im_end|> [ INST] [ img-0]")


@pytest.mark.parametrize("reply", ["", "I am sorry.", "[1]", '{"total": ', '{"total": {"a": 1}, "x": "y"}', "} {"])
def test_rubbish_is_an_empty_answer(model, fake_ollama, reply):
    fake_ollama.answer = reply
    assert model.ask(QUESTION) == Answer({})


def test_json_in_prose_is_found_and_its_numbers_keep_their_digits(model, fake_ollama):
    fake_ollama.answer = 'Here:\n```json\n{"total": 120.50, "invoice_number": "null"}\n```'
    assert model.ask(QUESTION) == Answer({Field.TOTAL: "120.50"})


@pytest.mark.parametrize("reason", ["length", None])
def test_a_reply_that_did_not_end_by_itself_is_not_used(model, fake_ollama, reason):
    fake_ollama.answer, fake_ollama.done_reason = {"total": "120.50"}, reason
    assert model.ask(QUESTION) == Answer({})


@pytest.mark.parametrize(
    ("state", "says", "needs_person"),
    [
        ({"has_model": False}, "ollama pull qwen3.5:4b", True),
        ({"fault": 401}, "refuses access", True),
        ({"fault": 503, "probes_pass": True}, "too busy", False),
        ({"fault": 502, "probes_pass": True}, "answered 502", False),
        ({"fault": 500}, "answered 500", False),
        ({"fault": "drop"}, "dropped the connection", False),
        ({"fault": "html"}, "no reply of Ollama's", False),
    ],
)
def test_a_servers_fault_makes_mail_wait(model, fake_ollama, state, says, needs_person):
    vars(fake_ollama).update(state)
    with pytest.raises(ServiceDown, match=says) as down:
        model.ask(QUESTION)
    assert (down.value.service, down.value.needs_person) == (Service.MODEL, needs_person)


def test_a_dead_server_is_named_without_its_password():
    settings = OllamaSettings(url=f"http://me:sesame@127.0.0.1:{free_port()}")
    with connected(settings) as model, pytest.raises(ServiceDown, match=r"at http://127.* cannot be reached"):
        model.ask(QUESTION)


def test_a_cloud_model_is_never_sent_a_document(model, fake_ollama):
    fake_ollama.cloud = True
    with pytest.raises(ServiceDown, match="cloud model"):
        model.ask(QUESTION)
    assert fake_ollama.calls == 0


@pytest.mark.parametrize("fault", [400, 500, "drop"])
def test_a_healthy_servers_failure_counts_against_the_document(model, fake_ollama, fault):
    fake_ollama.fault, fake_ollama.probes_pass = fault, True
    with pytest.raises(Crashed):
        model.ask(QUESTION)


@pytest.mark.parametrize(("probes_pass", "error"), [(True, Crashed), (False, ServiceDown)])
def test_a_time_out_counts_against_the_document_only_if_the_server_still_writes(fake_ollama, probes_pass, error):
    fake_ollama.hang()
    fake_ollama.probes_pass = probes_pass
    with connected(fake_ollama.settings(timeout="1s")) as model, pytest.raises(error, match="ran out of time"):
        model.ask(QUESTION)


def test_the_check_gives_version_vision_and_speed(model, fake_ollama):
    fake_ollama.vision = True
    assert model.sees_images()
    assert model.check() == f"Ollama 0.33.0 at {fake_ollama.url}, qwen3.5:4b, with vision, writes 20.0 tokens a second"


def test_the_check_asks_for_an_upgrade_where_the_schema_would_be_ignored(model, fake_ollama):
    fake_ollama.family, fake_ollama.version = "qwen35", "0.24.0"
    with pytest.raises(ServiceDown, match=r"Upgrade Ollama to 0\.31\.2"):
        model.check()


@pytest.mark.parametrize("url", ['"localhost:11434"', "[]", '["http://a", "b"]', "7", '"http://a:port"'])
def test_a_bad_url_is_one_error(tmp_path, url):
    path = tmp_path / "config.toml"
    path.write_text(f'timezone = "UTC"\nmailbox = {{kind = "maildir", path = "m"}}\n[ollama]\nurl = {url}')
    with pytest.raises(ConfigError, match=r"^[^\n]*: ollama\.url[^\n]*$"):
        load_config(path)


def test_a_real_server_is_checked_and_misses_a_model_that_it_lacks(real_ollama):
    with connected(real_ollama) as model:
        assert "smollm2-135m, no vision, writes" in model.check()
    with connected(real_ollama.model_copy(update={"model": "absent"})) as model, pytest.raises(ServiceDown) as down:
        model.ask(QUESTION)
    assert "ollama pull absent" in str(down.value)
