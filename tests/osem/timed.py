"""A small SAFIR scan with times and delayed events, for the tests of corrections and frames."""

from dataclasses import dataclass

import numpy as np
from formats import (
    RING_SIZE,
    safir_event,
    safir_time,
    small_pairs,
    small_ring,
    write_safir,
)
from reference import Grid

SCAN = f"scan.safir --scanner ring.txt {Grid().options()}"


@dataclass
class Events:
    pairs: np.ndarray
    times: np.ndarray  # in ms

    def within(self, start, end):
        return (self.times >= 1000 * start) & (self.times < 1000 * end)

    def ends(self):
        return small_ring()[self.pairs].reshape(-1, 6)


def write_scan(count=9000, milliseconds=3000, first_time=0):
    """Returns the prompts and the delayed events. A third are delayed, more of them at first."""
    random = np.random.default_rng(2)
    pairs = small_pairs(count)
    times = first_time + np.arange(count) * milliseconds // count
    delayed = random.random(count) < np.linspace(0.5, 0.17, count)
    records = []
    for k, pair in enumerate(pairs):
        if k == 0 or times[k] != times[k - 1]:
            records.append(safir_time(int(times[k])))
        first, second = ((*divmod(row, RING_SIZE), 0) for row in pair)
        records.append(safir_event(first, second, delayed[k]))
    write_safir("scan.safir", records)
    rows = np.arange(len(small_ring()))
    np.savetxt("ring.txt", np.column_stack([*np.divmod(rows, RING_SIZE), small_ring()]), "%.9g")
    return Events(pairs[~delayed], times[~delayed]), Events(pairs[delayed], times[delayed])
