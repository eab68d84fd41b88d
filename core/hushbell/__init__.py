"""Hushbell's public API: all that a plugin may import, with `hushbell.cli` and `hushbell.testing`."""

from hushbell._spec.actor import Acted, Actor, Directory, Role
from hushbell._spec.alert import Alert, Gathering, Held, Standing
from hushbell._spec.channel import (
    Abilities,
    Channel,
    ChannelSettings,
    Limiter,
    LimiterContext,
    Limits,
    Line,
    Pause,
    Rate,
)
from hushbell._spec.collector import Collected, Collector, CollectorSettings
from hushbell._spec.context import Context, OpenAlerts
from hushbell._spec.enricher import Enricher, EnricherSettings, Enrichment, Question
from hushbell._spec.errors import HushbellError, NotFound, Refused, SettingsError, Unavailable
from hushbell._spec.event import Event, Kind, Receipt, Severity
from hushbell._spec.history import History, Page
from hushbell._spec.hooks import hookimpl
from hushbell._spec.hub import Call, Caller, Hub, Input, Route, Task
from hushbell._spec.match import Match, MatchIndex
from hushbell._spec.notification import (
    Broken,
    Button,
    Link,
    Mention,
    Notification,
    Outcome,
    Post,
    Rejected,
    Retry,
    Sent,
)
from hushbell._spec.options import Options, SettingsPath
from hushbell._spec.pages import PagePart, Visit, WebPage
from hushbell._spec.picture import Picture
from hushbell._spec.processor import Identity, Processor, ProcessorSettings, action
from hushbell._spec.reason import Reason
from hushbell._spec.settings import InputSettings, Rule, Settings, SourceSettings
from hushbell._spec.state import State
from hushbell._spec.text import charset_of, mask_numbers, printable
from hushbell._spec.times import (
    NEVER,
    Duration,
    Time,
    Wait,
    Zone,
    format_duration,
    format_time,
    parse_duration,
    parse_time,
)
from hushbell._spec.verdict import Drop, Hold, Merge, Pass, Verdict

__all__ = [
    "NEVER",
    "Abilities",
    "Acted",
    "Actor",
    "Alert",
    "Broken",
    "Button",
    "Call",
    "Caller",
    "Channel",
    "ChannelSettings",
    "Collected",
    "Collector",
    "CollectorSettings",
    "Context",
    "Directory",
    "Drop",
    "Duration",
    "Enricher",
    "EnricherSettings",
    "Enrichment",
    "Event",
    "Gathering",
    "Held",
    "History",
    "Hold",
    "Hub",
    "HushbellError",
    "Identity",
    "Input",
    "InputSettings",
    "Kind",
    "Limiter",
    "LimiterContext",
    "Limits",
    "Line",
    "Link",
    "Match",
    "MatchIndex",
    "Mention",
    "Merge",
    "NotFound",
    "Notification",
    "OpenAlerts",
    "Options",
    "Outcome",
    "Page",
    "PagePart",
    "Pass",
    "Pause",
    "Picture",
    "Post",
    "Processor",
    "ProcessorSettings",
    "Question",
    "Rate",
    "Reason",
    "Receipt",
    "Refused",
    "Rejected",
    "Retry",
    "Role",
    "Route",
    "Rule",
    "Sent",
    "Settings",
    "SettingsError",
    "SettingsPath",
    "Severity",
    "SourceSettings",
    "Standing",
    "State",
    "Task",
    "Time",
    "Unavailable",
    "Verdict",
    "Visit",
    "Wait",
    "WebPage",
    "Zone",
    "action",
    "charset_of",
    "format_duration",
    "format_time",
    "hookimpl",
    "mask_numbers",
    "parse_duration",
    "parse_time",
    "printable",
]
