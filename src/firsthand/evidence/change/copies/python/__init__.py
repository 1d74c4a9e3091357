"""Python: pytest, unittest and Django's runner.

Every process of a run starts the code in `injected/`, which traces it and sends its imports to the tree under test.
The check's own run finds that code through PYTHONPATH. A run in the copy gets a throwaway virtual environment, so
that children with an empty environment or with `-I` find it too.
"""
