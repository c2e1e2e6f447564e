"""The enrolled people, in one SQLite file. A gallery keeps faces, and knows nothing of systems."""

from engine.gallery.store import Gallery, default_gallery_path
from engine.gallery.values import Person, Record, Sample

__all__ = ["Gallery", "Person", "Record", "Sample", "default_gallery_path"]
