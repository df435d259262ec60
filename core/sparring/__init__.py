"""Adversarial and evolutionary text generation: generators write, critics judge.

The public names are those of `__init__.pyi`, and of `sparring.kit` and `sparring.testing`. Each is
imported on first use, so that commands that need no torch start without it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
