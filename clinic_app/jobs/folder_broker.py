"""The embedded broker: kombu's filesystem transport, made safe for a reader that polls quickly."""

import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    # Messages go straight to a queue, so there are no binding files for processes to race over.
    supports_fanout = False

    def _put(self, queue: str, payload: dict[str, Any], **kwargs: Any) -> None:  # type: ignore[override]
        # kombu writes in place, and a worker that picks up the still empty file crashes.
        draft = Path(self.data_folder_out, f"{uuid.uuid4()}.draft")
        draft.write_text(dumps(payload), encoding="utf-8")
        draft.rename(draft.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
