"""The first tables. Released, so never edited: a change is a new migration."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "alerts",
        sa.Column("key", sa.Text),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("raised_at", sa.DateTime, nullable=False),
        sa.Column("notice_id", sa.Integer),
        sa.Column("ending", sa.Text, nullable=False),
        sa.Column("stalls", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_alerts"),
    )
    op.create_index("ix_alerts_kind", "alerts", ["kind"])
    op.create_table(
        "digests",
        sa.Column("id", sa.Integer),
        sa.Column("mark", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("day", sa.Date),
        sa.Column("tried_at", sa.DateTime),
        sa.Column("delivered_at", sa.DateTime),
        sa.Column("failure", sa.Text),
        sa.Column("short_form_told", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_digests"),
        sa.UniqueConstraint("mark", name="uq_digests_mark"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "facts",
        sa.Column("name", sa.Text),
        sa.Column("value", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_facts"),
    )
    op.create_table(
        "mails",
        sa.Column("id", sa.Integer),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("hint", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("sender", sa.Text, nullable=False),
        sa.Column("link", sa.Text),
        sa.Column("sent_at", sa.DateTime),
        sa.Column("received_at", sa.DateTime, nullable=False),
        sa.Column("queued_at", sa.DateTime, nullable=False),
        sa.Column("finished_at", sa.DateTime),
        sa.Column("label", sa.Text),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("raw", sa.Text),
        sa.Column("retried", sa.Boolean, nullable=False),
        sa.Column("maybe_posted", sa.Boolean, nullable=False),
        sa.Column("withdrawn_at", sa.DateTime),
        sa.Column("withdrawal_reported", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_mails"),
        sa.UniqueConstraint("key", name="uq_mails_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_mails_label", "mails", ["label"])
    op.create_index("ix_mails_raw", "mails", ["raw"])
    op.create_index("ix_mails_sender", "mails", ["sender"])
    op.create_table(
        "model_calls",
        sa.Column("id", sa.Integer),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("seconds", sa.Float, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_model_calls"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_model_calls_at", "model_calls", ["at"])
    op.create_table(
        "originals",
        sa.Column("sha256", sa.Text),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("sha256", name="pk_originals"),
    )
    op.create_table(
        "outages",
        sa.Column("service", sa.Text),
        sa.Column("since", sa.DateTime, nullable=False),
        sa.Column("failed_at", sa.DateTime, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("retry_at", sa.DateTime, nullable=False),
        sa.Column("message", sa.Text, nullable=False),
        sa.Column("needs_person", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("service", name="pk_outages"),
    )
    op.create_table(
        "suppliers",
        sa.Column("id", sa.Integer),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("profile", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_suppliers"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "users",
        sa.Column("name", sa.Text),
        sa.Column("password_hash", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_users"),
    )
    op.create_table(
        "watched",
        sa.Column("address", sa.Text),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("since", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("address", name="pk_watched"),
    )
    op.create_table(
        "cases",
        sa.Column("id", sa.Integer),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("doubts", sa.Text, nullable=False),
        sa.Column("selected", sa.Text, nullable=False),
        sa.Column("invoice", sa.Text, nullable=False),
        sa.Column("supplier_id", sa.Integer, sa.ForeignKey("suppliers.id", name="fk_cases_supplier_id")),
        sa.Column("owner", sa.Text),
        sa.Column("waits_on", sa.Text, nullable=False),
        sa.Column("opened_at", sa.DateTime, nullable=False),
        sa.Column("wait_since", sa.DateTime, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("by_hand", sa.Boolean, nullable=False),
        sa.Column("number_may_be_misread", sa.Boolean, nullable=False),
        sa.Column("decided_by", sa.Text),
        sa.Column("supplier", sa.Text),
        sa.Column("invoice_number", sa.Text),
        sa.Column("number_key", sa.Text),
        sa.Column("issue_date", sa.Date),
        sa.Column("currency", sa.Text),
        sa.Column("total", sa.Text),
        sa.Column("reasons", sa.Text, nullable=False),
        sa.Column("first_reason", sa.Text),
        sa.Column("first_reason_at", sa.DateTime),
        sa.Column("settled_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_cases"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_cases_bill", "cases", ["supplier_id", "issue_date", "total", "number_may_be_misread"])
    op.create_index("ix_cases_first_reason_at", "cases", ["first_reason_at"])
    op.create_index("ix_cases_number_key", "cases", ["number_key"])
    op.create_index("ix_cases_opened_at", "cases", ["opened_at"])
    op.create_index("ix_cases_state", "cases", ["state"])
    op.create_index("ix_cases_supplier_id_opened_at", "cases", ["supplier_id", "opened_at"])
    op.create_table(
        "copies",
        sa.Column("address", sa.Text),
        sa.Column("mail_id", sa.Integer, sa.ForeignKey("mails.id", name="fk_copies_mail_id")),
        sa.Column("label", sa.Text),
        sa.Column("stale", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("address", name="pk_copies"),
    )
    op.create_index("ix_copies_label", "copies", ["label"])
    op.create_index("ix_copies_mail_id", "copies", ["mail_id"])
    op.create_index("ix_copies_stale", "copies", ["stale"])
    op.create_table(
        "mail_events",
        sa.Column("id", sa.Integer),
        sa.Column("mail_id", sa.Integer, sa.ForeignKey("mails.id", name="fk_mail_events_mail_id"), nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("step", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_mail_events"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_mail_events_mail_id", "mail_events", ["mail_id"])
    op.create_table(
        "billed",
        sa.Column("id", sa.Integer),
        sa.Column("case_id", sa.Integer, sa.ForeignKey("cases.id", name="fk_billed_case_id"), nullable=False),
        sa.Column("po_number", sa.Text, nullable=False),
        sa.Column("order_key", sa.Text, nullable=False),
        sa.Column("line", sa.Text, nullable=False),
        sa.Column("quantity", sa.Text, nullable=False),
        sa.Column("amount", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_billed"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_billed_case_id", "billed", ["case_id"])
    op.create_index("ix_billed_order_key", "billed", ["order_key"])
    op.create_table(
        "case_events",
        sa.Column("id", sa.Integer),
        sa.Column("case_id", sa.Integer, sa.ForeignKey("cases.id", name="fk_case_events_case_id"), nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_case_events"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_case_events_case_id", "case_events", ["case_id"])
    op.create_table(
        "documents",
        sa.Column("sha256", sa.Text),
        sa.Column("filename", sa.Text, nullable=False),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("arrived_at", sa.DateTime, nullable=False),
        sa.Column("case_id", sa.Integer, sa.ForeignKey("cases.id", name="fk_documents_case_id")),
        sa.Column("reading", sa.Text, nullable=False),
        sa.Column("answer", sa.Text),
        sa.Column("confirmed", sa.Text, nullable=False),
        sa.Column("obstacle", sa.Text),
        sa.Column("content", sa.LargeBinary),
        sa.PrimaryKeyConstraint("sha256", name="pk_documents"),
    )
    op.create_index("ix_documents_case_id", "documents", ["case_id"])
    op.create_table(
        "outbox",
        sa.Column("id", sa.Integer),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("mail_id", sa.Integer, sa.ForeignKey("mails.id", name="fk_outbox_mail_id")),
        sa.Column("case_id", sa.Integer, sa.ForeignKey("cases.id", name="fk_outbox_case_id")),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("advice", sa.Text, nullable=False),
        sa.Column("past", sa.Text, nullable=False),
        sa.Column("since", sa.DateTime),
        sa.Column("answers", sa.Integer),
        sa.Column("cleared_at", sa.DateTime),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_outbox"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_outbox_created_at", "outbox", ["created_at"])
    op.create_table(
        "posts",
        sa.Column("key", sa.Text),
        sa.Column("case_id", sa.Integer, sa.ForeignKey("cases.id", name="fk_posts_case_id"), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("unknowns", sa.Integer, nullable=False),
        sa.Column("first_sent_at", sa.DateTime, nullable=False),
        sa.Column("sent_at", sa.DateTime, nullable=False),
        sa.Column("empty_at", sa.DateTime),
        sa.Column("reference", sa.Text),
        sa.Column("confirmed_at", sa.DateTime),
        sa.PrimaryKeyConstraint("key", name="pk_posts"),
        sa.UniqueConstraint("case_id", name="uq_posts_case_id"),
    )
    op.create_index("ix_posts_confirmed_at", "posts", ["confirmed_at"])
    op.create_table(
        "resolutions",
        sa.Column("id", sa.Integer),
        sa.Column("case_id", sa.Integer, sa.ForeignKey("cases.id", name="fk_resolutions_case_id"), nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("document", sa.Text, nullable=False),
        sa.Column("reference", sa.Text, nullable=False),
        sa.Column("how", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("invoice", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_resolutions"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_resolutions_case_id", "resolutions", ["case_id"])
    op.create_table(
        "tasks",
        sa.Column("id", sa.Integer),
        sa.Column("step", sa.Text, nullable=False),
        sa.Column("lane", sa.Text, nullable=False),
        sa.Column("rank", sa.DateTime, nullable=False),
        sa.Column("mail_id", sa.Integer, sa.ForeignKey("mails.id", name="fk_tasks_mail_id")),
        sa.Column("delivery_id", sa.Integer),
        sa.Column("case_id", sa.Integer, sa.ForeignKey("cases.id", name="fk_tasks_case_id")),
        sa.Column("strikes", sa.Integer, nullable=False),
        sa.Column("parked", sa.Boolean, nullable=False),
        sa.Column("waiting_for", sa.Text),
        sa.Column("not_before", sa.DateTime),
        sa.Column("tried_at", sa.DateTime),
        sa.Column("claim", sa.Text),
        sa.Column("claimed_at", sa.DateTime),
        sa.Column("lease_until", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_tasks"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_tasks_case_id", "tasks", ["case_id"])
    op.create_index("ix_tasks_claim", "tasks", ["claim"])
    op.create_index("ix_tasks_lane_rank_mail_id_id", "tasks", ["lane", "rank", "mail_id", "id"])
    op.create_index("ix_tasks_mail_id", "tasks", ["mail_id"])
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Integer),
        sa.Column("mail_id", sa.Integer, sa.ForeignKey("mails.id", name="fk_deliveries_mail_id"), nullable=False),
        sa.Column("filename", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, sa.ForeignKey("documents.sha256", name="fk_deliveries_sha256")),
        sa.Column("outcome", sa.Text),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("outcome_at", sa.DateTime, nullable=False),
        sa.Column("case_id", sa.Integer, sa.ForeignKey("cases.id", name="fk_deliveries_case_id")),
        sa.Column("original", sa.Text),
        sa.Column("reported", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_deliveries"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_deliveries_case_id", "deliveries", ["case_id"])
    op.create_index("ix_deliveries_mail_id", "deliveries", ["mail_id"])
    op.create_index("ix_deliveries_outcome", "deliveries", ["outcome"])
    op.create_index("ix_deliveries_reported_outcome", "deliveries", ["reported", "outcome"])
    op.create_index("ix_deliveries_sha256", "deliveries", ["sha256"])
    op.create_table(
        "examples",
        sa.Column("sha256", sa.Text, sa.ForeignKey("documents.sha256", name="fk_examples_sha256")),
        sa.Column("invoice", sa.Text, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("sha256", name="pk_examples"),
    )
