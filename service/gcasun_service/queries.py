"""The options of the counting routes, which may come in the query, in the form, or in both."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from pydantic import Field, create_model

from gcasun import OptionError
from gcasun.counting.options import CountOptions, Options, OverlayOptions

Pairs = list[tuple[str, str]]


class RequestOptions(OverlayOptions, CountOptions):
    @classmethod
    def explain(cls, fault: Mapping[str, Any]) -> OptionError:
        if "like" in fault["loc"][:1]:
            return OptionError("Send like as a file, as in curl -F like=@marked.jpg.")
        return super().explain(fault)


# Options that are text with a form of their own, which the library reads. Each has an example.
_TEXT = {
    "zoom": "2",
    "examples": '{"nuts": [[120, 80]], "bolts": [[200, 40, 260, 90]]}',
    "ignore": "[[40, 200]]",
    "within": "[200, 150, 100]",
    "crop": "0,0,400,300",
    "regions": '{"shelf": [0, 0, 200, 100], "dish": [300, 200, 80]}',
    "include": "points,kinds",
}
# The form at /docs starts with these. A density map's base64 would bury a batch's answers there.
_PREFILLED: dict[str, dict[str, Any]] = {"include": {"example": "none"}}


def _as_sent(name: str) -> Any:
    option = RequestOptions.model_fields[name]
    if name not in _TEXT:
        return option.annotation, option
    description = f"{option.description} For example `{_TEXT[name]}`"
    return str | None, Field(None, description=description, json_schema_extra=_PREFILLED.get(name))


_OptionsQuery = create_model(
    "OptionsQuery",
    __base__=Options,
    **{name: _as_sent(name) for name in RequestOptions.model_fields},
)


async def _query(request: Request, _: Annotated[_OptionsQuery, Query()]) -> Pairs:
    """FastAPI describes the query, and refuses a wrong name or type before the upload is read.

    It keeps only the last value of a name, so the pairs go on to `parse_options` as they came.
    """
    return request.query_params.multi_items()


QueryPairs = Annotated[Pairs, Depends(_query)]


def parse_options(pairs: Pairs) -> RequestOptions:
    values: dict[str, str] = {}
    for name, value in pairs:
        if name == "include" and name in values:
            values[name] += f",{value}"
        elif values.setdefault(name, value) != value:
            raise OptionError(f"The option {name!r} was given twice, with different values.")
    return RequestOptions.parse(values)
