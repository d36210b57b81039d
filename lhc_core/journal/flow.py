"""Which variables a cell's code reads and which it sets, from its syntax alone."""

import ast
from contextlib import suppress

_MAGICS = ("run_line_magic", "run_cell_magic")  # %time and its like hold code as text
_SCOPES = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Flow(ast.NodeVisitor):
    """
    >>> flow = Flow("run = load(runs)\\nrun = rejudge(run)")
    >>> sorted(flow.exposed), flow.assigned
    (['load', 'rejudge', 'runs'], {'run'})
    """

    def __init__(self, source: str) -> None:
        self.loaded: set[str] = set()  # read anywhere
        self.exposed: set[str] = set()  # read before the cell could have set it
        self.updated: set[str] = set()  # likewise, but only to set it anew: `runs = [runs]`
        self.perhaps: set[str] = set()  # read after a branch or a loop that sets it
        self.assigned: set[str] = set()  # set on every path
        self.literal: set[str] = set()  # set to a value that is written out
        self.looped: set[str] = set()
        self.altered: set[str] = set()  # changed in place: `options["out"] = out`
        self.called: set[str] = set()  # perhaps changed in place: `runs.append(run)`
        self.imported: set[str] = set()
        self._stored: set[str] = set()  # set on some path
        self._target = ""
        self._parse(source)

    def _parse(self, source: str) -> None:
        with suppress(SyntaxError, ValueError, RecursionError):
            self.visit(ast.parse(source))

    def _all(self, *nodes: ast.AST | None) -> None:
        for node in filter(None, nodes):
            self.visit(node)

    def _branch(self, *nodes: ast.AST | None) -> set[str]:
        """Visit code that may not run. Returns what is surely set if it does."""
        before = set(self.assigned)
        self._all(*nodes)
        after, self.assigned = self.assigned, before
        return after

    def _store(self, name: str) -> None:
        self.assigned.add(name)
        self._stored.add(name)

    def _load(self, name: str) -> None:
        self.loaded.add(name)
        if name not in self.assigned:
            (self.perhaps if name in self._stored else self.updated if name == self._target else self.exposed).add(name)

    def _scope(self, own: set[str], *nodes: ast.AST) -> None:
        """A comprehension or a function: the names that it binds are not the notebook's."""
        inner = Flow("")
        inner._all(*nodes)
        for name in inner.loaded - inner._stored - own:
            self._load(name)

    def visit(self, node: ast.AST) -> None:
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                self._load(name)
            case ast.Name(id=name):
                self._store(name)
            case ast.Assign(value=value, targets=targets):
                self._assign(value, *targets)
            case ast.AnnAssign(value=ast.expr() as value, target=target) | ast.NamedExpr(value=value, target=target):
                self._assign(value, target)
            case ast.AugAssign(value=value, target=ast.Name(id=name) as target):
                self._assign(ast.Tuple([ast.Name(name, ast.Load()), value], ast.Load()), target)
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                self.altered |= _root(node)
                self.generic_visit(node)
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr=attribute) as method, args=arguments)):
                self.called |= _root(method)
                self.generic_visit(node)
                for argument in arguments[1:] if attribute in _MAGICS else ():
                    self._parse(str(getattr(argument, "value", "")))
            case ast.If():
                self.visit(node.test)
                self.assigned = self._branch(*node.body) & self._branch(*node.orelse)
            case ast.For() | ast.AsyncFor():
                self.looped |= {each.id for each in ast.walk(node.target) if isinstance(each, ast.Name)}
                self.visit(node.iter)
                self._branch(node.target, *node.body, *node.orelse)
            case ast.While() | ast.Try() | ast.With() | ast.ExceptHandler() | ast.match_case():
                self._branch(*ast.iter_child_nodes(node))
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                for alias in aliases:
                    self.imported.add(name := alias.asname or alias.name.partition(".")[0])
                    self._store(name)
            case ast.FunctionDef() | ast.AsyncFunctionDef():  # its body is read by the cell that calls it
                self._all(*node.decorator_list, *node.args.defaults, *node.args.kw_defaults)
                self._store(node.name)
            case ast.ClassDef() | ast.Lambda():
                self._scope({each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}, *_code(node))
            case _ if isinstance(node, _SCOPES):
                self.visit(node.generators[0].iter)
                self._scope(set(), *ast.iter_child_nodes(node))
            case _:
                self.generic_visit(node)

    def _assign(self, value: ast.expr, *targets: ast.expr) -> None:
        self._target = getattr(targets[0], "id", "")
        self.visit(value)
        self._target = ""
        self._all(*targets)
        with suppress(ValueError, TypeError):
            ast.literal_eval(value)
            self.literal |= {each.id for t in targets for each in ast.walk(t) if isinstance(each, ast.Name)}


def _code(node: ast.ClassDef | ast.Lambda) -> list[ast.AST]:
    """All that is inside, the bodies of methods included."""
    return [each for each in ast.walk(node) if isinstance(each, ast.Name)]


def _root(node: ast.AST) -> set[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()
