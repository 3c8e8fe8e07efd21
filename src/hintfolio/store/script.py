"""The part of a script that one of its names depends on, so that loading a function runs no study."""

import ast
from collections.abc import Iterator

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*_DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# Imports may rely on the search path, and nothing tells what `from module import *` defines.
_ALWAYS = {"sys.path", "*"}


def is_script(tree: ast.Module) -> bool:
    """Whether the file makes or loads a study."""
    called = (ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call))
    return any(name.rpartition(".")[2] in ("Study", "load_study") for name in called)


def needed_for(name: str, tree: ast.Module) -> ast.Module:
    """The statements that define or change `name`, or anything that those use, in their order."""
    statements = list(_top_level(tree.body))
    functions = {node.name: node for node in statements if isinstance(node, ast.FunctionDef)}
    changed = [_changed_by(statement, functions) for statement in statements]
    needed, kept = {name, *_ALWAYS}, set[int]()
    while more := {number for number, names in enumerate(changed) if names & needed} - kept:
        kept |= more
        needed |= {used for number in more for used in _used_by(statements[number])}
    return ast.Module([statements[number] for number in sorted(kept)], type_ignores=[])


def _top_level(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'":
            yield from statement.body
        else:
            yield statement


def _changed_by(statement: ast.stmt, functions: dict[str, ast.FunctionDef]) -> set[str]:
    nodes = list(_in_scope(statement))
    names = {name for node in nodes for name in _targets(node)}
    for call in (node.func for node in nodes if isinstance(node, ast.Call)):
        if isinstance(call, ast.Name) and call.id in functions:
            inner = (node for line in functions[call.id].body for node in _in_scope(line))
            names |= {name for node in inner for name in _targets(node)} - _locals(functions[call.id])
    return names


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _in_scope(child)


def _targets(node: ast.AST) -> list[str]:
    """The names that `node` binds, or may change in place, as `x[0] = 1` and `x.append(1)` do."""
    if isinstance(node, _DEFINITIONS):
        return [node.name]
    if isinstance(node, ast.ImportFrom) and node.module == "__future__":
        return ["*"]
    if isinstance(node, ast.alias):
        return [(node.asname or node.name).partition(".")[0]]
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
        return _root(node)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return _root(node.value.func.value) if isinstance(node.value.func, ast.Attribute) else []
    return []


def _root(node: ast.expr) -> list[str]:
    if ast.unparse(node) == "sys.path":
        return ["sys.path"]
    if isinstance(node, ast.Attribute | ast.Subscript):
        return _root(node.value)
    # The other calls on `sys`, such as `sys.exit(main())`, define nothing.
    is_call_on_sys = isinstance(node, ast.Name) and node.id == "sys"
    return [node.id] if isinstance(node, ast.Name) and not is_call_on_sys else []


def _used_by(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id}
    used = {name for child in ast.iter_child_nodes(node) for name in _used_by(child)}
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        header = [node.args, *getattr(node, "decorator_list", [])]
        return (used - _locals(node)) | {name for part in header for name in _used_by(part)}
    for loop in getattr(node, "generators", []):
        used = (used - _used_by(loop.target)) | _used_by(loop.iter)
    return used


def _locals(function: ast.FunctionDef | ast.Lambda) -> set[str]:
    body = function.body if isinstance(function.body, list) else []
    nodes = [node for line in body for node in _in_scope(line)]
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return (bound | {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}) - shared
