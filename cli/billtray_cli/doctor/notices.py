"""Telegram and email: whether anyone would hear of a stall, and get the digest."""

from billtray.domain.errors import ServiceDown
from billtray.notify.email import Smtp
from billtray.notify.telegram import Telegram
from billtray_cli.doctor.finding import Findings, Patient, fail, ok, warn


def telegram(patient: Patient) -> Findings:
    if not (settings := patient.config.telegram):
        yield warn("None is set, so a stall shows only in the log and the digest. Add [telegram] to the config.")
        return
    bot = Telegram(settings)
    name = bot.check()
    if not patient.send_test:
        yield ok(f"{name}. Try the chat {settings.chat_id} with --send-test. {_chats_heard(bot)}")
        return
    for key, chat in (("chat_id", settings.chat_id), ("review_chat_id", settings.review_chat_id)):
        if chat is None:
            continue
        try:
            bot.send(f"A test from billtray doctor. This chat is telegram.{key}.", chat)
        except ServiceDown as down:
            yield fail(f"telegram.{key}: {down} {_chats_heard(bot)}")
        else:
            yield ok(f"{name} sent a test to {chat}")


def _chats_heard(bot: Telegram) -> str:
    try:
        chats = ", ".join(f"{chat} ({title})" for chat, title in bot.recent_chats())
    except ServiceDown:  # only a help, and a bot that another program reads cannot give it
        chats = ""
    return f"The bot has heard from {chats}." if chats else "To see a chat's id, send /start there and run this again."


def email(patient: Patient) -> Findings:
    settings = patient.config.digest
    way = "Gmail" if patient.config.mailbox.kind == "gmail" else None
    if settings.smtp:
        way = Smtp(settings.smtp, patient.config.microsoft).check()
    recipients = ", ".join(settings.recipients)
    if not recipients:
        yield warn(f"The digest is mailed to nobody. Set digest.to{'' if way else ' and [digest.smtp]'}.")
    elif way:
        yield ok(f"The digest goes to {recipients} through {way}")
    else:
        yield fail(f"Nothing can mail the digest to {recipients}. Add [digest.smtp] to the config.")
