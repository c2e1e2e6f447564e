"""The science of LIV Studio. The names in `__init__.pyi` are its public API, which later versions keep.

Everything else in the package is internal. A name's module is imported when the name is first used.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
