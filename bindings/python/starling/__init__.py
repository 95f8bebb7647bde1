"""Dense and sparse linear algebra on all cores and GPUs of a machine.

The functions take the arguments of their namesakes in NumPy and SciPy, and also CuPy's and PyTorch's
arrays. Nothing starts until the first call.
"""

import importlib
import typing

if typing.TYPE_CHECKING:
    from ._api import *  # noqa: F403

    __version__: str
else:
    # The library loads CUDA's, which takes as long as importing NumPy. So both wait for the first use
    # of a name, and the command, which replaces this process, loads neither.
    def __getattr__(name: str) -> object:
        if not name.startswith("_") or name in ("__all__", "__version__"):
            api = importlib.import_module("._api", __name__)
            globals().update({each: getattr(api, each) for each in [*api.__all__, "__all__", "__version__"]})
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
