"""The API's reference, drawn from its OpenAPI document."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from flask import Blueprint, current_app
from flask.typing import ResponseReturnValue as Page

from api.context import PREFIX
from api.pages.forms import render

views = Blueprint("reference", __name__)
Json = dict[str, Any]


@dataclass(frozen=True)
class Property:
    """An argument, or a field of an answer. `shape` names the schema that it refers to, if any."""

    name: str
    kind: str
    shape: str | None
    required: bool
    remark: str
    place: str = ""


@dataclass(frozen=True)
class Operation:
    verb: str
    path: str
    summary: str
    description: str
    arguments: list[Property]
    answers: list[Property]


@views.get("/reference")
def api() -> Page:
    document = current_app.extensions["openapi"].to_dict()
    schemas = document["components"]["schemas"]
    groups = defaultdict(list)
    for path, item in document["paths"].items():
        for verb, operation in item.items():
            if verb != "parameters":
                groups[operation["tags"][0]].append(
                    _operation(verb, path, operation, item.get("parameters", []), schemas)
                )
    shapes = {
        name: (schema.get("description", ""), _members(schema))
        for name, schema in sorted(schemas.items())
        if not name.endswith(("Arguments", "Upload", "PaginationMetadata"))
    }
    return render("reference.html", tags=document["tags"], groups=groups, shapes=shapes, prefix=PREFIX)


def _operation(verb: str, path: str, operation: Json, shared: list[Json], schemas: Json) -> Operation:
    arguments = [
        _member(each["name"], each["schema"] | each, each.get("required", False), each["in"])
        for each in (*shared, *operation.get("parameters", []))
    ]
    for media, content in operation.get("requestBody", {}).get("content", {}).items():
        body = schemas.get(_shape(content["schema"]) or "", content["schema"])
        arguments += _members(body, "JSON" if media == "application/json" else "form")
    answers = [
        _member(status, content.get("schema", {}), True, media)
        for status, response in operation["responses"].items()
        for media, content in response.get("content", {}).items()
    ]
    words = (operation.get("summary", ""), operation.get("description", ""))
    return Operation(verb.upper(), path.removeprefix(PREFIX), *words, arguments, answers)


def _members(schema: Json, place: str = "") -> list[Property]:
    required = schema.get("required", [])
    return [_member(name, each, name in required, place) for name, each in schema.get("properties", {}).items()]


def _member(name: str, schema: Json, required: bool, place: str) -> Property:
    remarks = [schema.get("description", "")]
    if "default" in schema:
        remarks.append(f"Default `{json.dumps(schema['default'])}`.")
    return Property(name, _kind(schema), _shape(schema), required, " ".join(remarks).strip(), place)


def _kind(schema: Json) -> str:
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "anyOf" in schema:
        return " | ".join(map(_kind, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if schema.get("format") == "binary":
        return "file"
    inner = schema.get("items") or schema.get("additionalProperties") or {}
    containers = {"array": f"list of {_kind(inner)}", "object": f"object of {_kind(inner)}"} if inner else {}
    types = schema.get("type", "any")
    return " | ".join(containers.get(each, each) for each in ([types] if isinstance(types, str) else types))


def _shape(schema: Json) -> str | None:
    if "$ref" in schema:
        return _kind(schema)
    inner = [*schema.get("anyOf", []), schema.get("items"), schema.get("additionalProperties")]
    return next(filter(None, (_shape(each) for each in inner if isinstance(each, dict))), None)
