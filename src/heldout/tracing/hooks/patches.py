"""Puts hooks on modules and classes, and takes them off again."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from heldout.tracing.hooks.callers import is_own
from heldout.tracing.hooks.hook import Follower, Hook


class Patches:
    def __init__(self) -> None:
        self._functions: dict[int, Hook] = {}
        self._methods: list[tuple[Any, str, Any]] = []
        self._announcers: list[tuple[type, Any]] = []
        self._own_classes: WeakKeyDictionary[type, Mapping[str, Follower]] = WeakKeyDictionary()

    def functions(self, module: ModuleType, names: Iterable[str], follower: Follower) -> None:
        """Only the public name is hooked. Pickle looks for a function in the module that defines it."""
        for name in names:
            function = vars(module).get(name)
            if callable(function) and not isinstance(function, type | Hook):
                setattr(module, name, self._functions.setdefault(id(function), Hook(function, follower)))

    def methods(self, cls: type, followers: Mapping[str, Follower]) -> None:
        """Each is hooked in the class that defines it, which may be a mixin."""
        if cls.__module__ == "__main__" or "<locals>" in cls.__qualname__:
            self._own_classes[cls] = followers
        for base in cls.__mro__[:-1]:
            for name in followers.keys() & vars(base).keys():
                # scikit-learn's `available_if` keeps the function in a descriptor.
                found = vars(base)[name]
                owner, attribute = (found, "fn") if hasattr(found, "attribute_name") else (base, name)
                if isinstance(function := vars(owner).get(attribute), FunctionType):
                    # Another's wrapt wrapper passes for a function, but must be told that it is a method.
                    setattr(owner, attribute, Hook(function.__get__(None, base), followers[name]))
                    self._methods.append((owner, attribute, function))

    def family(self, root: type, followers: Mapping[str, Follower], *rewriters: type) -> None:
        """Hooks a class and its subclasses, future ones too, once `rewriters` have wrapped their methods."""
        for cls in _descendants(root):
            self.methods(cls, followers)
        announcers = (root, *rewriters)

        def announce(base: Any) -> None:
            original = vars(base).get("__init_subclass__")

            def __init_subclass__(cls: Any, /, **keywords: Any) -> None:
                inherited = super(base, cls).__init_subclass__
                (original.__get__(None, cls) if original else inherited)(**keywords)
                is_last = base is next(each for each in cls.__mro__ if each in announcers)
                if is_last and root in cls.__mro__:
                    self.methods(cls, followers)

            base.__init_subclass__ = classmethod(__init_subclass__)
            self._announcers.append((base, original))

        for base in announcers:
            announce(base)

    def mend(self) -> None:
        """A class of the script's that comes back from a worker is given plain methods again, by cloudpickle."""
        for cls, followers in list(self._own_classes.items()):
            if any(type(vars(cls).get(name)) is FunctionType for name in followers):
                self.methods(cls, followers)

    def follow_earlier_imports(self) -> None:
        """The user's modules may already hold a function under a name of their own."""
        for names in _namespaces():
            if is_own(str(names.get("__file__") or "<input>")) and "__builtins__" in names:
                names.update(
                    {n: self._functions[id(v)] for n, v in list(names.items()) if id(v) in self._functions}
                )

    def remove(self) -> None:
        for owner, name, function in self._methods:
            if type(vars(owner).get(name)) is Hook:
                setattr(owner, name, function)
        for base, original in reversed(self._announcers):
            if original is None:
                del base.__init_subclass__
            else:
                base.__init_subclass__ = original
        for names in _namespaces():
            if Hook in set(map(type, list(names.values()))):
                names.update({n: v.__wrapped__ for n, v in list(names.items()) if type(v) is Hook})


def _descendants(cls: type) -> set[type]:
    return {cls}.union(*map(_descendants, type.__subclasses__(cls)))


def _namespaces() -> Iterator[dict[str, Any]]:
    """Those of modules, and of running code that has no module, such as a doctest."""
    for module in list(sys.modules.values()):
        if issubclass(type(module), ModuleType):
            yield object.__getattribute__(module, "__dict__")  # which does not wake a lazy module
    frame: Any = sys._getframe()
    while frame := frame.f_back:
        yield frame.f_globals
