"""Retractions that come before the rows that they retract."""

from clinic_app.exchange.loading.chunk import Chunk
from clinic_app.exchange.models import Retraction
from clinic_app.exchange.rows import Row, digest_of, stamp_of
from clinic_app.records.bulk import among


def digest_of_id(row: Row) -> str:
    return digest_of(f"{row.kind}|{row.key}")


class EarlyRetractions:
    def __init__(self, chunk: Chunk) -> None:
        self.run = chunk.run
        unlinked = {digest_of_id(row) for row in chunk.rows if row.key not in chunk.links}
        known = Retraction.objects.filter(among("digest", unlinked), run__source=chunk.run.source_id)
        self.times = dict(known.order_by("made_at").values_list("digest", "made_at"))
        self.new: list[Retraction] = []

    def remember(self, row: Row) -> None:
        digest, stamp = digest_of_id(row), stamp_of(row.values)
        if digest not in self.times or stamp > self.times[digest]:
            self.new.append(Retraction(run=self.run, digest=digest, made_at=stamp or f"{row.as_of[:10]}T24"))

    def covers(self, row: Row) -> bool:
        """Files come out of order, so only the row's own time can show that it was reinstated."""
        if not self.times or (made_at := self.times.get(digest_of_id(row))) is None:
            return False
        return not (row.values.get("in_error") is False and stamp_of(row.values) > made_at)

    def save(self) -> None:
        Retraction.objects.bulk_create(self.new)
