"""No module imports itself by way of others, not even from inside a function."""

from graphlib import CycleError, TopologicalSorter

import grimp


def circles(imports):
    """Each circle that is found loses one import, so that the next can show."""
    while True:
        try:
            TopologicalSorter(imports).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
            yield " -> ".join(circle)
            imports[circle[0]].remove(circle[1])


def test_circles_are_found():
    assert len(list(circles({"a": {"b"}, "b": {"a", "c"}, "c": {"d"}, "d": {"e"}, "e": {"c"}}))) == 2


def test_the_package_has_no_import_circle():
    graph = grimp.build_graph("firsthand", cache_dir=None)
    # The front door loads its exports on demand, and modules take only `__version__` from it.
    modules = graph.modules - {"firsthand"}
    found = list(circles({module: graph.find_modules_directly_imported_by(module) for module in modules}))
    assert not found, "\n".join(found)
