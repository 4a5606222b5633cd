"""Signed certificates: an in-toto Statement in a DSSE envelope. No physics library is loaded."""
