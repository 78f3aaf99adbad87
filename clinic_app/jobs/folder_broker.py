"""The embedded broker: kombu's filesystem transport, made safe for a reader that polls quickly."""

import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    # Messages go straight to a queue, so there are no binding files for processes to race over.
    supports_fanout = False

    def _put(self, queue: str, payload: dict[str, Any], **kwargs: Any) -> None:  # type: ignore[override]
        # kombu writes in place, and a worker that picks up the still empty file crashes.
        draft = Path(self.data_folder_out, f"{uuid.uuid4()}.draft")
        try:
            draft.write_text(dumps(payload), encoding="utf-8")
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str) -> dict[str, Any]:  # type: ignore[override]
        # kombu moves the file to /tmp, which on another file system is a copy that two workers race over.
        for path in Path(self.data_folder_in).glob(f"*.{queue}.msg"):
            with suppress(FileNotFoundError, ValueError):
                text = path.read_text(encoding="utf-8")
                path.unlink()
                return loads(text)
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
