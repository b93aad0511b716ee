import pkgutil

from hypothesis import HealthCheck, settings

from tests import support

# Each module in tests/support brings its own fixtures.
pytest_plugins = [f"tests.support.{module.name}" for module in pkgutil.iter_modules(support.__path__)]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
