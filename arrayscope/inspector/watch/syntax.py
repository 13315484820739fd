"""Questions about a script's syntax tree."""

import ast
import operator
from collections.abc import Callable, Iterator
from typing import Any

_LONGEST_TEXT = 40
_ARITHMETIC: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
}
COMPARISONS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def arithmetic(op: ast.operator, in_place: bool = False) -> Callable[..., Any]:
    function: Callable[..., Any] = getattr(operator, f"__{'i' * in_place}{_ARITHMETIC[type(op)]}__")
    return function


def brief(node: ast.AST) -> str:
    text = ast.unparse(node)
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"


def target_names(target: ast.expr) -> Any:
    if isinstance(target, ast.Tuple | ast.List):
        return tuple(map(target_names, target.elts))
    return brief(target)


def label(statement: ast.stmt, function: str) -> str:
    words = [function]
    if not hasattr(statement, "body"):
        for node in ast.walk(statement):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                words.append(node.value)
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
                words.append(brief(node))
    return " ".join(words).lower()


def is_update(call: ast.Call) -> bool:
    """Whether a call is spelt `array.at[index].method(...)`."""
    match call.func:
        case ast.Attribute(value=ast.Subscript(value=ast.Attribute(attr="at"))):
            return True
    return False


def reads(scope: ast.AST, name: str) -> Iterator[ast.AST]:
    """The places in `scope` that read a variable, or that could let other code read it."""
    for node in ast.walk(scope):
        match node:
            case ast.Name(id=found, ctx=ast.Load()) if found in (name, "locals", "vars"):
                yield node
            case ast.Global(names=names) | ast.Nonlocal(names=names) if name in names:
                yield node
            case ast.AugAssign(target=ast.Name(id=found)) if found == name:
                yield node


def is_read_later(scope: ast.AST, statement: ast.stmt, name: str, in_loop: bool) -> bool:
    """Whether anything in a function could read what `statement` assigns to `name`."""
    own = {id(node) for node in ast.walk(statement)}
    nested = {
        id(node)
        for inner in ast.walk(scope)
        if inner is not scope and isinstance(inner, ast.FunctionDef | ast.Lambda)
        for node in ast.walk(inner)
    }
    return any(
        in_loop
        or id(node) in nested
        or isinstance(node, ast.Global | ast.Nonlocal)
        or getattr(node, "lineno", 0) >= statement.lineno
        for node in reads(scope, name)
        if id(node) not in own
    )


def is_spent_loop_variable(loop: Any, statement: ast.stmt, name: str) -> bool:
    """Whether `name` is bound by a `for` loop that does not read it after `statement`."""
    if not isinstance(loop, ast.For) or not any(node is statement for node in loop.body):
        return False
    bound = any(getattr(node, "id", None) == name for node in ast.walk(loop.target))
    return bound and not is_read_later(loop, statement, name, in_loop=False)


def suspends(loop: ast.AST) -> bool:
    """Whether a loop can be left half done, or declares what must not be declared twice."""
    kinds = ast.Yield | ast.YieldFrom | ast.Await | ast.Global | ast.Nonlocal
    return any(isinstance(node, kinds) for node in ast.walk(loop))
