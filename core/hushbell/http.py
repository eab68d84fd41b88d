"""One HTTP client for every plugin: with a deadline, a cap on the answer, and errors that quote no address."""

from hushbell_app.loopback import is_loopback
from hushbell_app.webclient import Failed, HeaderValue, Reply, WebAddress, WebClient, finish, tls_context
from hushbell_app.weboutcomes import because, causes, judge, no_answer

__all__ = [
    "Failed", "HeaderValue", "Reply", "WebAddress", "WebClient", "because", "causes", "finish", "is_loopback", "judge",
    "no_answer", "tls_context",
]  # fmt: skip
