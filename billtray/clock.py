"""The time now, and times as people read them."""

from datetime import UTC, datetime, timedelta, tzinfo


def now() -> datetime:
    return datetime.now(UTC)


def show_time(moment: datetime, zone: tzinfo) -> str:
    """The time with its zone's full name, because an abbreviation such as PST has several meanings."""
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M} {zone}"


def show_age(age: timedelta) -> str:
    seconds = max(0, int(age.total_seconds()))
    minutes, hours, days = seconds // 60, seconds // 3600, seconds // 86400
    if days:
        return f"{days} d {hours % 24} h".removesuffix(" 0 h")
    if hours:
        return f"{hours} h {minutes % 60} min".removesuffix(" 0 min")
    return f"{minutes} min" if minutes else f"{seconds} s"
