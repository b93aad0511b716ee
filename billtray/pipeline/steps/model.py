"""Asks the model about what is still in doubt. Its answer goes through the same checks as any other value."""

import time

from billtray.domain.errors import Service
from billtray.domain.steps import Step
from billtray.pipeline.circuit_breaker import model_service
from billtray.pipeline.step_context import Next, Result, StepContext
from billtray.pipeline.steps.read import summary
from billtray.store import documents


def model(step: StepContext) -> Result:
    settings, reader, context = step.adapters.config.ollama, step.adapters.reader, step.reading_context
    reading = reader.reread(step.content, context)  # its supplier may have been learned while it waited
    answer, started = None, time.monotonic()
    if settings and step.model_url and (settings.asks_always or not reading.sure):
        server = step.adapters.model(step.model_url)
        with step.breaker.calling(Service.MODEL, model_service(step.adapters.config, step.model_url)):
            reading, answer = reader.consult(
                server, step.data, step.content, reading, context, everything=settings.asks_always
            )
    seconds = time.monotonic() - started
    documents.update(step.db, step.sha256, reading=reading, answer=answer)
    if not answer:
        return Next(Step.CHECKS, "nothing to ask")
    documents.count_model_call(step.db, seconds)
    return Next(Step.CHECKS, summary(step.current_file().filename, reading))
