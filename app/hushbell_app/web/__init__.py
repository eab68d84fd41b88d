"""The web pages."""

from hushbell_app.web.credentials import sign_in_link
from hushbell_app.web.links import links_for

__all__ = ["links_for", "sign_in_link"]
