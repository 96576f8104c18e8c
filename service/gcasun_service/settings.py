"""Every setting of the server: a flag of `gcasun-serve`, and a GCASUN_ environment variable."""

from typing import Annotated

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from gcasun import Limits
from gcasun.counting.pipeline import DEFAULT_MAX_WINDOWS
from gcasun.engines.engine import Precision

MEGABYTE = 2**20


class Settings(BaseSettings):
    """Serve object counts over HTTP. Each flag is also an environment variable, GCASUN_..."""

    model_config = SettingsConfigDict(
        env_prefix="GCASUN_",
        env_ignore_empty=True,
        cli_prog_name="gcasun-serve",
        cli_kebab_case=True,
        cli_hide_none_type=True,
        frozen=True,
    )

    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port; 0 takes a free one.")
    weights: str | None = Field(None, description="A checkpoint file, or 'authors'.")
    device: str = Field("auto", description="auto, cpu, cuda or cuda:N.")
    precision: Precision = Field("auto", description="Of the network's arithmetic.")
    compile: bool = Field(True, description="Whether to compile GPU kernels at start-up.")
    threads: int | None = Field(None, gt=0, description="For the network; else the usable cores.")
    max_batch: int | None = Field(None, gt=0, description="Windows; else 4, or 64 on a GPU.")

    max_upload_bytes: int = Field(64 * MEGABYTE, gt=0, description="Of a request's body.")
    max_files: int = Field(32, gt=0, description="In a request to /count/batch.")
    max_pixels: int = Field(Limits.max_pixels, gt=0, description="Of an image.")
    max_aspect: float = Field(Limits.max_aspect, ge=1, description="Long side over short side.")
    max_windows: int = Field(DEFAULT_MAX_WINDOWS, gt=0, description="For an image, all passes.")

    max_requests: int = Field(64, gt=0, description="Being counted at once; more get a 503.")
    max_inflight_bytes: int = Field(512 * MEGABYTE, gt=0, description="Of all uploads held.")
    max_decode_bytes: int = Field(2048 * MEGABYTE, gt=0, description="For decoding, in all.")
    deadline_s: float = Field(30, gt=0, description="From the end of an upload to a 504.")
    upload_timeout_s: float = Field(120, gt=0, description="For a whole upload.")
    upload_stall_s: float = Field(10, gt=0, description="For an upload that sends nothing.")
    engine_timeout_s: float = Field(120, gt=0, description="A longer batch ends the process.")
    shutdown_grace_s: float = Field(5, ge=0, description="Of serving on, after SIGTERM.")

    api_keys: Annotated[list[SecretStr], NoDecode] = Field(
        [], description="Separated by commas. With none, no key is asked for."
    )
    cors_origins: Annotated[list[str], NoDecode] = Field(
        [], description="Of web pages that may call the service, separated by commas."
    )

    @field_validator("api_keys", "cors_origins", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        if not (items := [item.strip() for item in value.split(",") if item.strip()]):
            raise ValueError("give at least one value, or leave the setting out")
        return items

    @property
    def limits(self) -> Limits:
        return Limits(self.max_pixels, self.max_aspect)
