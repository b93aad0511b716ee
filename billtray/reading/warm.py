"""For the fork server to import, so that every worker starts with the rules loaded and their tables built."""

import gc

gc.disable()  # all that is made here stays, so looking through it for garbage would be wasted

from billtray import workers  # noqa: E402, F401
from billtray.domain import dates  # noqa: E402
from billtray.reading import ladder, pdf, tasks, vocabulary  # noqa: E402, F401
from billtray.reading.layout import country  # noqa: E402

vocabulary.vocabulary()
dates.months()
country.atlas()
gc.freeze()
gc.enable()
