"""Styles, the script, icons, and alerts' pictures."""

from functools import lru_cache
from pathlib import Path

from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from hushbell import NotFound
from hushbell._config.locales import Locales
from hushbell_app.web.visit import PageVisit


@lru_cache(maxsize=2)
def _static_files(locales: Locales) -> StaticFiles:
    """The app's own come first, so a plugin cannot replace them."""
    files = StaticFiles(directory=Path(__file__).parent / "static")
    files.all_directories += [folder / "pages/static" for folder in reversed(locales.folders)]
    return files


async def static(visit: PageVisit) -> Response:
    response = await _static_files(visit.config.locales).get_response(
        visit.request.path_params["name"], visit.request.scope
    )
    response.headers["Cache-Control"] = "no-cache"
    return response


async def picture(visit: PageVisit) -> Response:
    """A sender's bytes. Their type was read from them, and the sandbox keeps a browser from running any."""
    found = await visit.read(visit.hub.history.picture, visit.request.path_params["id"])
    if found is None:
        raise NotFound("There is no such picture. It may have left the history.")
    headers = {
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "Content-Disposition": f'inline; filename="{found.filename}"',
        "Cross-Origin-Resource-Policy": "same-origin",
        "Cache-Control": "private, max-age=3600",
    }
    return Response(found.data, headers=headers, media_type=found.content_type)
