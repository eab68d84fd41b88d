"""A page that lists the deploys under way."""

from starlette.responses import Response

from hushbell import Reason, Visit, WebPage, hookimpl


async def deploys(visit: Visit) -> Response:
    stored = await visit.read(visit.hub.history.state, "deploys")
    running = {source: deploy for source, deploy in stored.items() if deploy["until"] > visit.now}
    return await visit.render("deploys", deploys=running)


@hookimpl
def hushbell_pages() -> list[WebPage]:
    return [WebPage("/deploys", deploys, title=Reason("Deploys"), icon="up")]
