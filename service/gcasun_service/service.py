"""What the routes share."""

from typing import Annotated

from fastapi import Depends, Request
from pydantic import BaseModel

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
        )
        self.metrics = Metrics(self.model.model_dump(exclude={"gates"}), counter.engine.device)
        # Never less than one upload, which could otherwise be refused for ever as overload.
        most_bytes = max(settings.max_inflight_bytes, settings.max_upload_bytes)
        self.upload_bytes = Budget(most_bytes, "uploads")
        self.metrics.inflight_bytes.set_function(lambda: self.upload_bytes.used)
        self.worker = Worker(counter, settings, self.metrics)
        self.draining = False


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentService = Annotated[Service, Depends(_service)]
