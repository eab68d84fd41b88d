from alertmanager.conftest import daemon  # noqa: F401
from native.conftest import ntfy  # noqa: F401
from web.conftest import start  # noqa: F401
