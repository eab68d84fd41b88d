"""The web pages."""

from hushbell_app.web.links import links_for
from hushbell_app.web.sign_in import sign_in_link
from hushbell_app.web.site import page_routes

__all__ = ["links_for", "page_routes", "sign_in_link"]
