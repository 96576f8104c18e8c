"""API keys."""

import hashlib
import hmac
from collections.abc import Sequence

from pydantic import SecretStr

from gcasun_service.problems import ServiceError


def check_key(given: str | None, keys: Sequence[SecretStr]) -> None:
    """Compares digests, and all of them, so that timing shows neither a key nor its length."""
    digest = _digest(given or "")
    matches = [hmac.compare_digest(digest, _digest(key.get_secret_value())) for key in keys]
    if keys and not any(matches):
        fault = "The API key is wrong." if given else "This server needs an API key."
        raise ServiceError(401, "unauthorised", f"{fault} Send it as 'Authorization: Bearer KEY'.")


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
