"""Brings times with several UTC offsets to the site's wall clock.

The site's time zone is the one that explains the most offsets, so summer time is no second clock. A time in
UTC says nothing of the site: servers write their own times so.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import polars as pl
from polars import col

from chronotale.db.loading.batches import RecordBatch

_SAMPLES = 200
_OFFSET = "_offset"


@dataclass
class Clock:
    zone: ZoneInfo | None = None
    moves_times: bool = False
    _seen: Counter[tuple[datetime, int]] = field(default_factory=Counter)  # a day's noon, and an offset

    def see(self, batch: RecordBatch) -> None:
        for times in _times(batch):
            noon = col("time").dt.truncate("1d") + pl.duration(hours=12)
            self._seen.update(
                {(day, offset): n for day, offset, n in times.group_by(noon, "offset").len().rows()}
            )

    def choose(self, earlier_zone: str | None) -> None:
        """Once all of the input has been seen."""
        local = Counter({each: count for each, count in self._seen.items() if each[1]})
        if not local:
            self.zone = ZoneInfo(earlier_zone) if earlier_zone and self._seen else None
        else:
            samples = dict(local.most_common(_SAMPLES))
            in_utc = dict((self._seen - local).most_common(_SAMPLES))
            # Of the zones that fit as well, the earlier one wins, then one that is at UTC when times are.
            zones = [ZoneInfo(name) for name in sorted(available_timezones()) if "/" in name]
            fits = {zone: _explained(zone, samples) for zone in zones}
            best = max(fits.values())
            self.zone = max(
                (zone for zone in zones if best and fits[zone] == best),
                key=lambda zone: (
                    zone.key == earlier_zone,
                    _explained(zone, in_utc),
                    zone.key.startswith("Etc"),
                ),
                default=None,
            )
        self.moves_times = bool(self.zone and _explained(self.zone, self._seen) < self._seen.total())

    def applied(self, batch: RecordBatch) -> RecordBatch:
        """The batch must hold all that the input has for its patients."""
        if not (self.zone and self.moves_times) or not (times := list(_times(batch))):
            return batch
        zone, elsewhere = self.zone, _elsewhere(pl.concat(times), self.zone)

        def moved(frame: pl.DataFrame) -> pl.DataFrame:
            own = col("patient_id").replace_strict(elsewhere, default=None, return_dtype=pl.Int16)
            names = _with_offsets(frame)
            if "time" in names:
                frame = frame.with_columns(time_as_written="time")
            return frame.with_columns(
                pl.when(own.is_null())
                .then(_in_zone(frame[name], frame[name + _OFFSET], zone))
                .when(col(name + _OFFSET) == 0)
                .then(col(name) + pl.duration(minutes=own))
                .fill_null(col(name))
                .alias(name)
                for name in names
            )

        return batch.map(moved)


def _with_offsets(frame: pl.DataFrame) -> list[str]:
    return [each.name.removesuffix(_OFFSET) for each in frame if each.name.endswith(_OFFSET) and each.count()]


def _times(batch: RecordBatch) -> Iterator[pl.DataFrame]:
    for frame in batch.frames().values():
        for name in _with_offsets(frame):
            yield frame.select("patient_id", time=name, offset=name + _OFFSET).drop_nulls(["time", "offset"])


def _explained(zone: ZoneInfo, seen: dict[tuple[datetime, int], int]) -> int:
    return sum(
        count for (noon, offset), count in seen.items() if zone.utcoffset(noon) == timedelta(minutes=offset)
    )


def _in_zone(times: pl.Series, offsets: pl.Series, zone: ZoneInfo) -> pl.Expr:
    """Not by polars' own zones, which know no summer time after 2099."""
    instants = pl.select(times - pl.duration(minutes=pl.lit(offsets))).to_series()
    quarters = instants.dt.truncate("15m")
    ahead = {
        each: each.replace(tzinfo=UTC).astimezone(zone).utcoffset() for each in quarters.drop_nulls().unique()
    }
    return pl.lit(instants + quarters.replace_strict(ahead, default=None, return_dtype=pl.Duration("us")))


def _elsewhere(times: pl.DataFrame, zone: ZoneInfo) -> dict[str, int]:
    """The patients none of whose local times fit the zone, each with their own commonest offset."""
    local = times.filter(col("offset") != 0).drop_nulls("patient_id")
    local = local.with_columns(fits=_in_zone(local["time"], local["offset"], zone) == col("time"))
    patients = local.group_by("patient_id").agg(col("offset").mode().min(), fits=col("fits").any())
    return dict(patients.filter(~col("fits")).select("patient_id", "offset").rows())
