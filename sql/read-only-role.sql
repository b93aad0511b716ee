-- A role that lets Billtray look invoices up in your tracker's database, and do nothing else.
--
-- Change the table and column names to your own, then run this as an administrator:
--
--     psql -d tracker -f sql/read-only-role.sql -c '\password billtray_reader'

CREATE ROLE billtray_reader LOGIN NOSUPERUSER NOCREATEDB NOCREATEROLE NOINHERIT CONNECTION LIMIT 10;

DO $$ BEGIN
    EXECUTE format('GRANT CONNECT ON DATABASE %I TO billtray_reader', current_database());
END $$;
GRANT USAGE ON SCHEMA public TO billtray_reader;

-- Only grants make a role read-only. These cover just the columns that the query needs.
GRANT SELECT (id, vendor_id, number, total, currency, issued_on, kind) ON invoices TO billtray_reader;
GRANT SELECT (id, name) ON vendors TO billtray_reader;

-- A table with row security shows this role no rows, and no error, until it has a policy:
-- CREATE POLICY billtray ON invoices FOR SELECT TO billtray_reader USING (true);

/* The matching part of config.toml:

[duplicates]
dsn_file = "/etc/billtray/secrets/tracker-dsn"  # postgresql://billtray_reader:PASSWORD@db/tracker
query = """
SELECT i.id AS record_id, v.name AS supplier, i.total, i.currency, i.issued_on AS issue_date, i.kind AS document_type
FROM invoices i LEFT JOIN vendors v ON v.id = i.vendor_id
WHERE i.number = %(number)s
"""
*/
