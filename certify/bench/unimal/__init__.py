"""The suite `unimal`: UNIMAL robots on flat terrain, and the MetaMorph and ModuMorph policies."""
