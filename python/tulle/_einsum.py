import re
from functools import lru_cache
from typing import Any

import numpy as np

from ._core import Error
from ._kernel import Kernel, compile

_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"
_SUBSCRIPTS = re.compile(rf"({_TERM}(?:,{_TERM})*)(?:->({_TERM}))?")


def _access(name: str, term: str, batch: int) -> str:
    """The dimensions under an ellipsis are numbered from the last, which aligns them as broadcasting does."""
    before, ellipsis, after = term.partition("...")
    hidden = [f"b{number}" for number in reversed(range(batch))] if ellipsis else []
    return f"{name}({','.join([*before, *hidden, *after])})"


@lru_cache(maxsize=256)
def _kernel_for(subscripts: str, orders: tuple[int, ...], format: str | None) -> tuple[Kernel, list[str]]:
    match = _SUBSCRIPTS.fullmatch(subscripts.replace(" ", ""))
    if not match:
        raise Error(f"{subscripts!r} is not a list of subscripts, as in 'ij,jk->ik'")
    terms, result = match[1].split(","), match[2]
    if len(terms) != len(orders):
        raise Error(f"{subscripts!r} has subscripts for {len(terms)} operands, but there are {len(orders)}")
    letters = [letter for letter in match[1] if letter.isalpha()]
    if result is None:
        result = "..." + "".join(sorted(letter for letter in letters if letters.count(letter) == 1))
    for letter in result.replace("...", ""):
        if letter not in letters:
            raise Error(f"{subscripts!r} gives the result the subscript {letter}, which no operand has")
    batches = [
        order - len(term) + len("...") if "..." in term else 0 for term, order in zip(terms, orders, strict=True)
    ]
    names = [f"operand{number}" for number in range(len(terms))]
    product = " * ".join(map(_access, names, terms, batches))
    notation = f"{_access('result', result, max(batches))} = {product}"
    return compile(notation, formats={"result": format} if format else None), names


def einsum(subscripts: str, /, *operands: Any, format: str | None = None) -> Any:
    """`numpy.einsum` on sparse and dense operands. `format` is that of the result, which is otherwise inferred."""
    orders = tuple([value.ndim if hasattr(value, "ndim") else np.ndim(value) for value in operands])
    kernel, names = _kernel_for(subscripts, orders, format)
    return kernel(**dict(zip(names, operands, strict=True)))
