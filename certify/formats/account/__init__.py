"""The account of a file: what it states, less what was read, less what cannot matter.

A reader notes each value that it takes. What is left over goes through `subtraction`, which is the
same for every format, and comes out as the mechanism's unread content.
"""
