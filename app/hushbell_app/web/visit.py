"""One request for a page: who asks, in which language, and how to answer."""

import asyncio
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, ParamSpec, TypeVar
from urllib.parse import parse_qsl, urlencode

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from hushbell import HushbellError
from hushbell._runtime.service import Service
from hushbell_app.http.requests import BODIES
from hushbell_app.web import signing
from hushbell_app.web.templating import environment

P = ParamSpec("P")
T = TypeVar("T")

LANGUAGE_COOKIE = "hushbell_language"
_MOST_FIELDS = 1100
_OWN_PAGE = re.compile(r"(?:[a-z]+(?:/[a-z0-9]+)?)?(?:\?[!-~]*)?")
# Few threads, and none of those that the API uses: many open tabs then slow only each other.
_THREADS = ThreadPoolExecutor(3, "pages")


async def off_loop(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, partial(work, *args, **kwargs))


class Problem(HushbellError):
    """A refusal that `problem.html` words in the visitor's language."""

    def __init__(self, name: str, status: int) -> None:
        super().__init__(name)
        self.name, self.status = name, status


def _fields(encoded: bytes) -> QueryParams:
    try:
        pairs = parse_qsl(encoded.decode(errors="replace"), max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise Problem("too_many", 413) from None
    return QueryParams([(name, value.replace("\0", "\ufffd")) for name, value in pairs])


class Visit:
    """Addresses in pages, redirects and cookies are all relative, so a proxy may put them under any path."""

    def __init__(self, service: Service, request: Request) -> None:
        self.service, self.request, self.config = service, request, service.config
        self.now, self.zone = time.time(), self.config.settings.timezone
        self.path: str = request.scope["path"][1:]
        self.root = "../" * self.path.count("/") or "./"
        self.fields = QueryParams()
        self.session: str | None = None
        self.language = self._language()

    async def read_fields(self) -> None:
        encoded = self.request.scope["query_string"]
        if self.request.method == "POST":
            encoded = await BODIES.read(self.request)
            BODIES.held -= len(encoded)
        self.fields = _fields(encoded)

    def field(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def number(self, name: str) -> int | None:
        return int(self.field(name)) if re.fullmatch(r"[0-9]{1,18}", self.field(name)) else None

    @property
    def secret(self) -> str:
        return self.service.tokens.admin

    @cached_property
    def csrf(self) -> str:
        return signing.csrf_token(self.secret, self.session) if self.session else ""

    @cached_property
    def here(self) -> str:
        """The page to come back to, from the root."""
        return self.back if self.request.method == "POST" else self.with_fields()

    @property
    def back(self) -> str:
        return self.field("back") if _OWN_PAGE.fullmatch(self.field("back")) else ""

    def with_fields(self, **changes: object) -> str:
        kept = [pair for pair in self.fields.multi_items() if pair[0] not in (*changes, "done", "n", "csrf")]
        query = urlencode([*kept, *((name, value) for name, value in changes.items() if value)])
        return f"{self.path}?{query}" if query else self.path

    async def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        def html() -> str:
            page = environment(self.config.locales, self.language).get_template(f"{template}.html")
            return page.render(values, visit=self, root=self.root)

        return HTMLResponse(await off_loop(html), status)

    def redirect(self, page: str, **fields: object) -> Response:
        query = ("&" if "?" in page else "?") + urlencode(fields) if fields else ""
        return Response(status_code=303, headers={"Location": self.root + page + query})

    def set_cookie(self, response: Response, name: str, value: str, lifetime: int) -> Response:
        """Without a path, a cookie belongs to the folder of the address that set it, which is the public root."""
        secure = "https" in (self.request.scope["scheme"], self.request.headers.get("x-forwarded-proto"))
        response.set_cookie(name, value, lifetime, path=None, secure=secure, httponly=True, samesite="lax")
        return response

    def _language(self) -> str:
        accepted = [part.partition(";")[0] for part in self.request.headers.get("accept-language", "").split(",")[:20]]
        wishes = [self.request.cookies.get(LANGUAGE_COOKIE, ""), *accepted, self.config.settings.language]
        return next(filter(None, (self.config.locales.nearest(wish.strip()) for wish in wishes)), "en")
