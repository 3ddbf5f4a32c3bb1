"""The kinds of array that pass between the parts."""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats: TypeAlias = NDArray[np.floating[Any]]
    Integers: TypeAlias = NDArray[np.integer[Any]]
    Mask: TypeAlias = NDArray[np.bool_]
else:
    # Commands that only read the configuration or the store start faster without NumPy.
    Floats = Integers = Mask = Any
