"""The OpenAPI schema as a page with a form for each query. It has no script, and loads nothing."""

import re
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from fastapi.responses import HTMLResponse

POLICY = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"


def _words(text: str) -> str:
    return re.sub(r"`(.+?)`", r"<code>\1</code>", escape(text))


def _field(name: str, schema: dict[str, Any], *, required: bool, can_try: bool) -> str:
    kind = schema.get("anyOf", [schema])[0].get("type", "")
    default = "" if schema.get("default") is None else str(schema["default"]).lower()
    box = f'<input name="{name}" aria-label="{name}" placeholder="{escape(default)}"{" required" * required}>'
    cells = [f"<code>{name}</code>", kind + ", required" * required, _words(schema.get("description", ""))]
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in [*cells, box if can_try else escape(default)]) + "</tr>"


def _operation(method: str, path: str, operation: dict[str, Any], models: dict[str, Any]) -> str:
    can_try = method == "get" and "{" not in path
    fields = [(p["name"], p["schema"], p["required"]) for p in operation.get("parameters", [])]
    if body := operation.get("requestBody"):
        model = models[body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]]
        fields += [(name, schema, name in model["required"]) for name, schema in model["properties"].items()]
    rows = "".join(_field(name, schema, required=required, can_try=can_try) for name, schema, required in fields)
    words = _words(operation["description"]) + " The body is a JSON object." * bool(body)
    button = "<button>Try it</button>" * can_try
    return f'<h2>{method.upper()} {path}</h2><p>{words}</p><form action="{path}"><table>{rows}</table>{button}</form>'


def reference(schema: dict[str, Any]) -> HTMLResponse:
    operations = (
        _operation(method, path, operation, schema["components"]["schemas"])
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
    )
    frame = Template(files("finloom.web").joinpath("reference.html").read_text(encoding="utf-8"))
    html = frame.substitute(description=_words(schema["info"]["description"]), operations="\n".join(operations))
    return HTMLResponse(html, headers={"Content-Security-Policy": POLICY})
