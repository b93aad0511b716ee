"""Telegram and email."""
