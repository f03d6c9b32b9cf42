"""pi-eval's graders and its paired verdict: did the change help, and what does it cost?"""

import os as _os
import sys as _sys

from . import _native
from ._errors import Error, GateFailed, Incomplete, InputError, Notice, Refused
from ._native import Grade, grade, grade_many
from ._reward import Reward, reward

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._jobs import assert_not_worse, assert_pass_rate, compare, run
    from ._results import Comparison, Run, Side
    from ._scores import compare_scores
else:
    # Loaded at first use, since their own imports take longer than all the rest.
    _LATER = {
        "_jobs": ("assert_not_worse", "assert_pass_rate", "compare", "run"),
        "_results": ("Comparison", "Run", "Side"),
        "_scores": ("compare_scores",),
    }

    def __getattr__(name: str) -> object:
        for module, names in _LATER.items():
            if name in names:
                return getattr(__import__(module, globals(), level=1, fromlist=[name]), name)
        raise AttributeError(f"module 'pi_eval' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__version__ = _native.VERSION
__all__ = [
    "Comparison",
    "Error",
    "GateFailed",
    "Grade",
    "Incomplete",
    "InputError",
    "Notice",
    "Refused",
    "Reward",
    "Run",
    "Side",
    "assert_not_worse",
    "assert_pass_rate",
    "compare",
    "compare_scores",
    "grade",
    "grade_many",
    "reward",
    "run",
]

_native.set_own_files([_native.__file__, _os.path.join(_os.path.dirname(_sys.executable or ""), "pi-eval")])
if hasattr(_os, "register_at_fork"):
    _os.register_at_fork(
        before=_native.before_fork, after_in_parent=_native.after_fork, after_in_child=_native.after_fork
    )
