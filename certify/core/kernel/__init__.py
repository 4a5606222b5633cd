"""Judge a witness against two mechanisms. Start reading at `judge.py`.

Nothing here searches, reads files or simulates. A faulty search can cost us a proof; it cannot make
a wrong witness pass.
"""
