"""A mail's body as a document.

`markup` finds its paragraphs and tables, `typesetting` puts them on pages, and `printing` draws those as a PDF.
`reading` adds to the layout rules what only a mail has: a subject, a sender, a date and links.
"""
