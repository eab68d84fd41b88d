"""A running server's settings: reloading them, changing them, and saying so."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import structlog

from hushbell import HushbellError, Reason, Refused, SettingsError
from hushbell._config.config import Config
from hushbell._spec.reason import pack, reason_of
from hushbell_app.editing.file import Editor, edited, unwritable
from hushbell_app.editing.text import Tables, differences
from hushbell_app.spec.settings_file import Change

if TYPE_CHECKING:
    from hushbell_app.runtime.service import Service

log = structlog.get_logger()
_MOST_NAMED = 20


class RunningSettings:
    """The `SettingsFile` protocol. `refused` is why the file on disk is not the one in force.

    Whoever starts the server sets `load`, which builds the settings from the file or from given tables; `use`, which
    is told of new ones; and `restart_for`, which says whether they need a restart, or raises if that would fail.
    """

    def __init__(self, service: "Service") -> None:
        self._service, self._turn, self.refused = service, asyncio.Lock(), ""
        self.path = service.config.path or Path("hushbell.toml")
        self.load: Callable[[Tables | None], Config] | None = None
        self.use: Callable[[Config], None] = lambda config: None
        self.restart_for: Callable[[Config], bool] = lambda config: False
        self.restart: Callable[[], None] = lambda: None

    @property
    def tables(self) -> Mapping[str, Any]:
        return self._service.config.tables

    @property
    def last(self) -> tuple[str, str] | None:
        return self._editor().last if self.load else None

    async def reload(self, *, by: str | None = None) -> list[str]:
        """Read the file again, and return the places that differ. If it is wrong, raise and keep the old settings."""
        if self.load is None:
            raise Refused("this server reads no settings file")
        async with self._turn:
            try:
                config = await asyncio.to_thread(self.load, None)
                places = {".".join(map(str, place[:3])): 0 for place, _ in differences(self.tables, config.tables)}
                named = ", ".join(list(places)[:_MOST_NAMED])
                await self._adopt(config, named and Reason("read from the file: %(keys)s", keys=named), by)
            except (HushbellError, OSError) as error:
                log.error("the new settings are wrong; keeping the old ones", cause=str(error))
                self.refused = self._service.redact(reason_of(error))
                await self._tell({"refused": str(self.refused)}, by)
                raise SettingsError(self.refused) from None
            return list(places)

    async def change(self, change: Change, *, by: str) -> bool:
        if cause := await asyncio.to_thread(self._why_by_hand):
            raise unwritable(dict(self.tables), edited(dict(self.tables), change), cause)
        async with self._turn:
            return await self._take(await asyncio.to_thread(self._editor().change, change), change.what, by)

    async def undo(self, id: str, *, by: str) -> bool:
        async with self._turn:
            what, config = await asyncio.to_thread(self._editor().undo, id)
            return await self._take(config, Reason("undone: %(what)s", what=what), by)

    def _why_by_hand(self) -> str:
        if self.load is None:
            return Reason("this server reads no settings file")
        return Reason("each replica has its own settings file") if self._service.database.has_other_servers() else ""

    def _editor(self) -> Editor:
        def check(tables: Tables) -> Config:
            if self.load is None:
                raise Refused("this server reads no settings file")
            config = self.load(tables)
            config.path = self.path
            self.restart_for(config)
            return config

        return Editor(self.path, self._service.data_dir, check)

    async def _take(self, config: Config, what: str, by: str) -> bool:
        restarts = self.restart_for(config)
        await self._adopt(config, what, by)
        if restarts:
            asyncio.get_running_loop().call_later(0.5, self.restart)  # when the answer has left
        return restarts

    async def _adopt(self, config: Config, what: str, by: str | None) -> None:
        self._service.reload(config)
        self.refused = ""
        self.use(config)
        await self._tell({"what": pack(what)}, by)
        log.info("settings reloaded")

    async def _tell(self, body: Mapping[str, Any], by: str | None) -> None:
        with suppress(HushbellError):  # a store that is down must not turn a change that was made into an error
            await self._service.act("settings_read", body, by=by)
