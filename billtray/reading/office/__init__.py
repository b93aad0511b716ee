"""Word processor and spreadsheet files, which LibreOffice turns into PDFs."""
