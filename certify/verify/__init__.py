"""Check a witness against two mechanisms.

Nothing here searches, reads files or imports the matcher. A faulty matcher can cost us a proof;
it cannot make a wrong witness pass.
"""
