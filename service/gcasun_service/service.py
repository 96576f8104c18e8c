"""What the routes share."""

from fastapi import Request
from pydantic import BaseModel, Field

from gcasun import Counter
from gcasun.network.presets import Gates
from gcasun_service.capacity import Budget
from gcasun_service.metrics import Metrics
from gcasun_service.settings import Settings
from gcasun_service.worker import Worker


class ModelInfo(BaseModel):
    name: str
    hash: str
    preset: str
    device: str
    precision: str
    gates: Gates
    guided: bool = Field(
        description="Whether the weights take `examples`, `ignore` and `like`, and give boxes, "
        "scores and kinds."
    )


class Service:
    """Ready to count once it has been made."""

    def __init__(self, counter: Counter, settings: Settings) -> None:
        self.settings = settings
        self.model = ModelInfo(
            name=counter.metadata.name,
            hash=counter.sha256,
            preset=counter.metadata.network.preset,
            device=str(counter.engine.device),
            precision=counter.engine.precision,
            gates=counter.metadata.network.gates,
            guided=counter.metadata.network.guided,
        )
        self.metrics = Metrics(
            self.model.model_dump(exclude={"gates", "guided"}), counter.engine.device
        )
        # Never less than one upload, which could otherwise be refused for ever as overload.
        most_bytes = max(settings.max_inflight_bytes, settings.max_upload_bytes)
        self.upload_bytes = Budget(most_bytes, "uploads")
        self.metrics.inflight_bytes.set_function(lambda: self.upload_bytes.used)
        self.worker = Worker(counter, settings, self.metrics)
        self.draining = False


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service
