"""What Prometheus scrapes. No label takes a value that a client chose."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

from gcasun import Result

_ALERTED_CAUSES = ("internal", "inference_failed", "out_of_memory", "overloaded", "deadline")
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    def __init__(self, model: dict[str, str], device: str) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Info("gcasun_model", "The loaded checkpoint.", registry=registry).info(model)
        self.requests = Counter(
            "gcasun_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.errors = Counter("gcasun_errors", "Errors by cause.", ["cause"], registry=registry)
        for cause in _ALERTED_CAUSES:  # increase() misses the first error of a series that is new
            self.errors.labels(cause)
        self.request_seconds = Histogram(
            "gcasun_request_seconds",
            "Time to answer a request.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.stage_seconds = Histogram(
            "gcasun_stage_seconds",
            "Time an image spends in a stage: decode, queue, model or encode.",
            ["stage"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.counts = Counter("gcasun_counts", "Images counted.", registry=registry)
        self.uncertain_counts = Counter(
            "gcasun_uncertain_counts", "Counts with the warning uncertain.", registry=registry
        )
        self.confidence = Histogram(
            "gcasun_confidence",
            "A count's chance of being within 10 %, from weights that give one.",
            buckets=[tenths / 10 for tenths in range(1, 11)],
            registry=registry,
        )
        self.batch_windows = Histogram(
            "gcasun_batch_windows",
            "Windows in a batch.",
            buckets=(1, 2, 4, 8, 16, 32, 64),
            registry=registry,
        )
        self.queued_windows = Gauge(
            "gcasun_queued_windows", "Windows waiting for the engine.", registry=registry
        )
        self.inflight_requests = Gauge(
            "gcasun_inflight_requests", "Requests being counted.", registry=registry
        )
        self.inflight_bytes = Gauge(
            "gcasun_inflight_bytes", "Bytes of uploads held.", registry=registry
        )
        if device != "cpu":
            import torch  # noqa: PLC0415 - a CPU's engine runs without it

            Gauge(
                "gcasun_gpu_memory_bytes", "GPU memory that torch holds.", registry=registry
            ).set_function(lambda: torch.cuda.memory_reserved(device))

    def observe_count(self, result: Result, **stage_seconds: float) -> None:
        self.counts.inc()
        if result.uncertain:
            self.uncertain_counts.inc()
        if result.confidence is not None:
            self.confidence.observe(result.confidence)
        for stage, seconds in stage_seconds.items():
            self.stage_seconds.labels(stage).observe(seconds)
