"""The options that each counting route takes, and how OpenAPI describes them."""

from typing import Any, TypeVar

from gcasun import OptionError
from gcasun.counting.options import CountOptions, OverlayOptions


class OverlayQuery(OverlayOptions, CountOptions):
    pass


class CountQuery(OverlayQuery):
    pass


Query = TypeVar("Query", bound=OverlayQuery)


def parse_query(model: type[Query], pairs: list[tuple[str, str]]) -> Query:
    values: dict[str, str] = {}
    for name, value in pairs:
        if name == "include" and name in values:
            values[name] += f",{value}"
        elif values.setdefault(name, value) != value:
            raise OptionError(f"The option {name!r} was given twice, with different values.")
    return model.parse(values)


# Options that arrive as text with a form of their own: their default, and an example.
_TEXT = {
    "zoom": ("auto", "2"),
    "include": ("density", "density,points"),
    "examples": (None, "[[120, 80]]"),
    "ignore": (None, "[[40, 200]]"),
    "within": (None, "[200, 150, 100]"),
    "crop": (None, "0,0,400,300"),
    "regions": (None, '{"shelf": [0, 0, 200, 100], "pen": [[0, 100], [200, 100], [90, 250]]}'),
}


def openapi_for(model: type[OverlayQuery], field: str) -> dict[str, Any]:
    """The routes read their own bodies, so FastAPI cannot work this out."""
    parameters = []
    for name, schema in model.model_json_schema()["properties"].items():
        description, default = schema.pop("description"), schema.get("default")
        shape = schema.get("anyOf", [schema])[0]
        if name in _TEXT:
            default, example = _TEXT[name]
            description, shape = f"{description} For example `{example}`", {"type": "string"}
        if default is not None:
            shape["default"] = default
        parameters.append(
            {"name": name, "in": "query", "description": description, "schema": shape}
        )
    file = {"type": "string", "format": "binary"}
    form = {field: {"type": "array", "items": file} if field == "files" else file}
    content = {
        "multipart/form-data": {
            "schema": {"type": "object", "properties": form, "required": [field]}
        },
        "application/octet-stream": {"schema": file},
    }
    return {"parameters": parameters, "requestBody": {"required": True, "content": content}}
