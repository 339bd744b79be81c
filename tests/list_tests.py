"""Prints the name of each test in the current folder, for discover.cmake."""

import sys
import unittest


def names(suite):
    for test in suite:
        yield from names(test) if isinstance(test, unittest.TestSuite) else [test.id()]


loader = unittest.TestLoader()
print("\n".join(names(loader.discover("."))))
sys.exit("\n".join(loader.errors) or None)
