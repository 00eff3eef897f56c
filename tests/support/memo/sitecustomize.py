"""Python runs this in each process that a test starts, since its folder is on PYTHONPATH."""

import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader

from remembering import FILE_VARIABLE, spare_the_generative_reader


class _SparingLoader(SourceFileLoader):
    def exec_module(self, module):
        super().exec_module(module)
        spare_the_generative_reader(module, os.environ[FILE_VARIABLE])


class _Finder:
    """Waits for the import, which most commands never make."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name != "ponder.models.generative":
            return None
        spec = PathFinder.find_spec(name, path)
        spec.loader = _SparingLoader(name, spec.origin)
        return spec


if os.environ.get(FILE_VARIABLE):
    sys.meta_path.insert(0, _Finder)
