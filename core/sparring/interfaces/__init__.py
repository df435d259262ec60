"""The base class of each kind of component.

Nothing here imports torch until it is used: `sparring --help` loads every installed plugin.
"""
