"""The web pages."""

from hushbell_app.web.links import links_for
from hushbell_app.web.sign_in import sign_in_link

__all__ = ["links_for", "sign_in_link"]
