"""Handing a feature to a spec-driven flow."""

import os

from firsthand.engine.project import Project
from firsthand.engine.tools.arguments import checked_slug
from firsthand.errors import FirsthandError
from firsthand.events import ToolResult
from firsthand.files import write_atomic
from firsthand.store.folder import refuse_link
from firsthand.text import some
from firsthand.workflow import requirements


def promote(project: Project, slug: str) -> ToolResult:
    name = requirements.requirements_name(checked_slug(slug))
    path = os.path.join(project.root, name)
    with project.ledger.transaction():
        feature = project.features.load(slug)
        if feature is None:
            raise FirsthandError(
                f"Nothing was declared as {slug}. Tracked work: {some(project.features.slugs(), 10) or 'none'}."
            )
        if os.path.lexists(path):
            raise FirsthandError(f"{name} exists, and was left as it is. Move it aside, or go on with /forge {slug}.")
        for folder in (os.path.dirname(os.path.dirname(path)), os.path.dirname(path)):
            refuse_link(folder)
        project.ledger.rows(
            "UPDATE memory SET data = json_set(data, '$.route', 'forge') "
            "WHERE key = 'declaration' AND json_extract(data, '$.slug') = ?",
            slug,
        )
        project.ledger.record("promoted", "", slug=slug)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        write_atomic(path, requirements.render(feature).encode())
        try:
            project.features.save(feature._replace(route="forge").noting(f"Promoted to {name}"))
        except FirsthandError:
            os.unlink(path)
            raise
    text = f"Wrote {name}, and the route is now forge.\nNext: run /forge {slug} in your agent."
    return ToolResult(text, data={"slug": slug, "route": "forge", "requirements": name, "next": f"/forge {slug}"})
