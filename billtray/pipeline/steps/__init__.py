"""The way of a mail, with a file for each step.

    unpack -> [known] -> read -> [ocr] -> [lookup] -> [model] -> checks -> post

If no file turns out to be an invoice, `body` queues the mail's own text, which goes the same way from `known` on.
`known` is for bytes that have come before, and a sure reading skips `lookup` unless there is a database or a model.

The poller stores a queued mail with a task for the first step. A step returns `Next`, `Done` or `Wait`, and `runner`
commits that with what the step wrote, so a restart resumes there. Every commit also works the mail's label out again
(`mail.outcomes`), and the poller shows it in the mailbox (`mail.labelling`). A step that fails just raises: `runner`
makes a wait, a retry or an ERROR of that. The last step is in `books.posting`, and `recheck` looks at a case again.
"""
