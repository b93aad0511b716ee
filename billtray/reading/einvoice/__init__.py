"""Invoices as XML: UBL, and the Cross Industry Invoice of Factur-X, ZUGFeRD and XRechnung."""
