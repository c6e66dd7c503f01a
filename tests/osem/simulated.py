"""Scans of followed photons, and what the simulator says of them."""

from programs import run

RING_RADIUS, RING_LENGTH = 200, 240  # of the phantom "insert"


def simulate(*options):
    """The printed figures, by name."""
    lines = run("skelter-simulate --photons", *options).stdout.splitlines()
    return {name: float(rest.split()[0]) for name, rest in (line.split(": ") for line in lines)}
