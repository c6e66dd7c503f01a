"""List-mode PET: scanners, scans, and projection for algorithms of your own.

Lengths are in mm and times of flight in mm too, but their resolution is in ps. An image is an array
[x, y, z] in the scanner's axes, and is the same on every rank. Each rank has its own lines."""

from ._pet_files import Events, Grid, Scanner, read
from ._pet_projector import Projector, sensitivity

__all__ = ["Events", "Grid", "Projector", "Scanner", "read", "sensitivity"]
