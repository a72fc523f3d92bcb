"""The Prometheus metrics. No user's text becomes a metric's name or label."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily

from .messages import Request, Response
from .writer import Writer

LATENCY_BUCKETS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10)


class Metrics:
    def __init__(self, writer: Writer, model_stats: Callable[[], dict[str, Any]]) -> None:
        self._writer, self._model_stats, self.registry = writer, model_stats, CollectorRegistry()
        labels, description = ["route", "status"], "The time to answer a request"
        seconds = Histogram(
            "wltls_request_seconds", description, labels, buckets=LATENCY_BUCKETS, registry=self.registry
        )
        self.latency = functools.cache(seconds.labels)  # It returns the histogram of a route and a status.
        self.registry.register(self)
        ProcessCollector(registry=self.registry)

    async def scrape(self, _: Request) -> Response:
        return Response(200, generate_latest(self.registry), [(b"content-type", CONTENT_TYPE_LATEST.encode())])

    def collect(self) -> Iterator[Any]:
        replica = self._writer.replica
        for name, value in self._model_stats().items():
            if value is not None:
                yield GaugeMetricFamily(f"wltls_{name}", f"The model's {name.replace('_', ' ')}", value)
        yield GaugeMetricFamily("wltls_log_position", "The last change applied", replica.state.applied.position)
        yield GaugeMetricFamily("wltls_questions", "Those that wait for review", len(replica.state.review.waiting))
        yield GaugeMetricFamily("wltls_can_learn", "0 while the log fails", self._writer.last_error is None)
