"""Handing a feature to a spec-driven flow."""

import os

from firsthand.engine.project import Project
from firsthand.engine.tools.arguments import checked_slug
from firsthand.errors import FirsthandError
from firsthand.events import ToolResult
from firsthand.files import write_in_project
from firsthand.store.folder import refuse_link
from firsthand.store.records.sessions import reroute
from firsthand.store.records.timeline import Promoted
from firsthand.text import some
from firsthand.workflow import requirements
from firsthand.workflow.markdown import escape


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
        reroute(project.ledger, slug, "forge")
        project.ledger.log(Promoted(slug))
        os.makedirs(os.path.dirname(path), exist_ok=True)
        write_in_project(path, requirements.render(feature).encode())
        try:
            project.features.save(feature._replace(route="forge").noting(escape(f"Promoted to {name}")))
        except FirsthandError:
            os.unlink(path)
            raise
    text = f"Wrote {name}, and the route is now forge.\nNext: run /forge {slug} in your agent."
    return ToolResult(text, data={"slug": slug, "route": "forge", "requirements": name, "next": f"/forge {slug}"})
