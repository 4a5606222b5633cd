"""`certify.why`: which of the differences between two robots change what they do.

`explaining` is the entry. A `piece` is the smallest thing that can be swapped between A and B, and
a hybrid has some pieces from A and the others from B. `hybrids` builds those, an experiment
(`walks`, `sweeps`, `scoring`) turns each into a trial, `runs` runs the trials, and `search` chooses
which to run and works out the shares.
"""
