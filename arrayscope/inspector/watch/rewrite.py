"""Rewrites a script so that its expressions pass through `Hooks`, on the same lines."""

import ast
import copy
from typing import Any

from arrayscope.inspector.watch import syntax
from arrayscope.inspector.watch.sites import Site, Sites

HOOKS_NAME = "_arrayscope_"


def rewrite(source: str, sites: Sites) -> ast.Module:
    # Visiting changes a tree, and questions about a function are asked of it as it was written.
    tree: ast.Module = _Rewriter(sites, ast.parse(source)).visit(ast.parse(source))
    return ast.fix_missing_locations(tree)


def _hook(method: str, at: ast.AST, *args: ast.expr | int) -> ast.Call:
    function = ast.Attribute(ast.Name(HOOKS_NAME, ast.Load()), method, ast.Load())
    values = [ast.Constant(arg) if isinstance(arg, int) else arg for arg in args]
    # Python puts a method call on the line of the method's name, which would move the call.
    called = ast.BoolOp(ast.Or(), [function, ast.Constant(None)])
    return ast.copy_location(ast.Call(called, values, []), at)


def _statement(call: ast.Call) -> ast.stmt:
    return ast.copy_location(ast.Expr(call), call)


def _key(node: ast.AST) -> tuple[Any, ...]:
    return type(node), getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, sites: Sites, original: ast.Module) -> None:
        self._sites = sites
        self._written = {_key(n): n for n in ast.walk(original) if isinstance(n, ast.stmt)}
        self._function: Any = None
        self._loop: Any = None
        self._label = ""

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.pattern | ast.arg):
            return node
        if isinstance(node, ast.stmt):
            self._label = syntax.label(node, getattr(self._function, "name", ""))
        return super().visit(node)

    def _site(self, node: Any, *operands: ast.AST, spanned: bool = True, **facts: Any) -> int:
        texts = tuple(map(syntax.brief, operands))
        site = Site(node.lineno, syntax.brief(node), texts, self._label, **facts)
        site.in_loop = self._loop is not None
        span = (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset)
        return self._sites.add(site, span if spanned else None)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        site = self._site(node, node.left, node.right, function=syntax.arithmetic(node.op))
        return _hook("operator", node, site, self.visit(node.left), self.visit(node.right))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        function = syntax.COMPARISONS.get(type(node.ops[0]))
        if function is None or len(node.ops) > 1:
            return self.generic_visit(node)
        left, right = node.left, node.comparators[0]
        site = self._site(node, left, right, function=function)
        return _hook("operator", node, site, self.visit(left), self.visit(right))

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if not isinstance(node.ctx, ast.Load):
            return self.generic_visit(node)
        site = self._site(node, node.value, node.slice)
        return _hook("index", node, site, self.visit(node.value), self._index(node.slice))

    def _index(self, index: ast.expr) -> ast.expr:
        keys = ast.Attribute(ast.Name(HOOKS_NAME, ast.Load()), "keys", ast.Load())
        return ast.Subscript(keys, self.visit(index), ast.Load())

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function: Any = node.func
        if isinstance(function, ast.Attribute):
            # In a chain of methods over several lines, each belongs to its own line.
            node.lineno = function.end_lineno or node.lineno
            if node.lineno != function.lineno:
                node.col_offset = max((function.end_col_offset or 0) - len(function.attr), 0)
        if syntax.is_update(node):
            array, index = function.value.value.value, function.value.slice
            site = self._site(node, array, index, *node.args)
            method = ast.Constant(function.attr)
            node.func = _hook("update", node, site, self.visit(array), self._index(index), method)
        else:
            node.func = _hook("call", node, self._site(node, *node.args), self.visit(function))
        # A generator is sampled only where it is sure to be run to its end at once.
        drains = isinstance(function, ast.Name) and function.id in ("sum", "list", "tuple")
        node.args = [
            self.visit_ListComp(arg)
            if drains and type(arg) is ast.GeneratorExp
            else self.visit(arg)
            for arg in node.args
        ]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        return node

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.expr:
        self.generic_visit(node)
        for clause in node.generators:
            if not clause.is_async:
                clause.iter = _hook("each", clause.iter, node.lineno, clause.iter)
        return node

    def _seen(self, value: ast.expr, targets: Any, at: Any = None, **facts: Any) -> ast.expr:
        site = self._site(at or value, spanned=False, targets=targets, **facts)
        return _hook("seen", value, site, self.visit(value))

    def _finished(self, node: ast.stmt) -> list[ast.stmt]:
        return [node, _statement(_hook("finished", node, node.lineno))]

    def _fate(self, node: ast.stmt, target: ast.expr) -> dict[str, Any]:
        if not isinstance(target, ast.Name):
            return {}
        name, written = target.id, self._written[_key(node)]
        if name == "_":
            return {"dropped": "is assigned to `_`"}
        if syntax.is_spent_loop_variable(self._loop, written, name):
            return {"dropped": f"is assigned only to the loop's variable `{name}`"}
        if self._function and not syntax.is_read_later(
            self._function, written, name, self._loop is not None
        ):
            return {"dropped": f"is assigned to `{name}`, which the function never reads again"}
        return {"overwritten": self._loop is not None and not any(syntax.reads(self._loop, name))}

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        fate = self._fate(node, node.targets[0]) if len(node.targets) == 1 else {}
        node.value = self._seen(node.value, syntax.target_names(node.targets[0]), node, **fate)
        node.targets = [self.visit(target) for target in node.targets]
        return self._finished(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        if node.value is not None:
            fate = self._fate(node, node.target)
            node.value = self._seen(node.value, syntax.brief(node.target), node, **fate)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        target, name = node.target, syntax.brief(node.target)
        site = self._site(node, target, node.value, function=syntax.arithmetic(node.op, True))
        seen = self._site(node, spanned=False, targets=name, **self._fate(node, target))
        # The parts of the target are evaluated once, so they are put aside.
        aside: dict[str, ast.expr] = {}
        if not isinstance(target, ast.Name):
            aside[f"{HOOKS_NAME}owner"] = self.visit(target.value)
            target.value = ast.Name(f"{HOOKS_NAME}owner", ast.Load())
        if isinstance(target, ast.Subscript):
            aside[f"{HOOKS_NAME}key"] = self._index(target.slice)
            target.slice = ast.Name(f"{HOOKS_NAME}key", ast.Load())
        old = copy.deepcopy(target)
        old.ctx = ast.Load()
        value = _hook(
            "seen", node, seen, _hook("operator", node, site, old, self.visit(node.value))
        )
        steps: list[ast.stmt] = [
            *(ast.Assign([ast.Name(part, ast.Store())], aside[part]) for part in aside),
            ast.Assign([target], value),
            *(ast.Delete([ast.Name(part, ast.Del())]) for part in aside),
        ]
        *earlier, last = (ast.copy_location(step, node) for step in steps)
        return earlier + self._finished(last)

    def visit_Expr(self, node: ast.Expr) -> list[ast.stmt]:
        if isinstance(node.value, ast.Constant):
            return [node]
        dropped = "is not assigned to anything" if isinstance(node.value, ast.Call) else ""
        if isinstance(node.value, ast.ListComp | ast.IfExp):
            dropped = "is not assigned to anything"
        node.value = self._seen(node.value, "", dropped=dropped)
        return self._finished(node)

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        if node.value is not None:
            node.value = self._seen(node.value, "return", node)
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        node.body = self._seen(node.body, "lambda")
        return node

    def _bound(self, at: Any, names: list[str]) -> list[ast.stmt]:
        """Shows the variables that a function or a loop has just bound."""
        site = self._sites.add(Site(at.lineno, targets=tuple(names)))
        values = ast.Tuple([ast.Name(name, ast.Load()) for name in names], ast.Load())
        call = _hook("seen", at, site, values)
        call.end_lineno, call.end_col_offset = call.lineno, call.col_offset
        return [_statement(call)] if names else []

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        holder = ast.Module(statements, [])
        self.generic_visit(holder)
        return holder.body

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        outer = self._function, self._loop
        self._function, self._loop = self._written[_key(node)], None
        parameters = [*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs]
        start = int(ast.get_docstring(node) is not None)
        names = [parameter.arg for parameter in parameters]
        node.body[start:] = self._bound(node, names) + self._block(node.body[start:])
        self._function, self._loop = outer
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        outer = self._function, self._loop
        self._function = self._loop = None
        node.body = self._block(node.body)
        self._function, self._loop = outer
        return node

    def visit_For(self, node: ast.For) -> ast.stmt:
        stored = [n for n in ast.walk(node.target) if isinstance(n, ast.Name)]
        names = [name.id for name in stored if isinstance(name.ctx, ast.Store)]
        node.iter = self.visit(node.iter)
        if not syntax.suspends(node):
            node.iter = _hook("over", node.iter, node.iter)
        return self._sampled(node, names)

    def visit_While(self, node: ast.While) -> ast.stmt:
        node.test = self.visit(node.test)
        return self._sampled(node, [])

    def _sampled(self, node: ast.For | ast.While, names: list[str]) -> ast.stmt:
        """Gives a loop a second body, as written, for the steps that are not followed."""
        outer, self._loop = self._loop, self._written[_key(node)]
        as_written, suspends = copy.deepcopy(self._loop.body), syntax.suspends(node)
        node.body = self._bound(node, names) + self._block(node.body)
        self._loop = outer
        node.orelse = self._block(node.orelse)
        if suspends:
            return node
        choice = ast.If(_hook("follows", node), node.body, as_written)
        node.body = [ast.copy_location(choice, node)]
        entry = ast.withitem(_hook("loop", node, node.lineno))
        return ast.copy_location(ast.With([entry], [node]), node)
