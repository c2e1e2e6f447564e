"""The enrolled people, in one SQLite file. A gallery stores faces, and does not depend on any system."""

from engine.gallery.store import Gallery, default_gallery_path
from engine.gallery.values import Person, Record, Sample

__all__ = ["Gallery", "Person", "Record", "Sample", "default_gallery_path"]
