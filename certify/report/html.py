"""Fill in a page's template. Everything is escaped unless the template says otherwise."""

from __future__ import annotations

from typing import Any

import jinja2


def render(template: str, **content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("certify.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(**content).encode(errors="replace").decode()
