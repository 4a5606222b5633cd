"""Find the text that states a value, in whichever format."""

from __future__ import annotations

from certify.formats.description import Description
from certify.formats.format import MJCF, SDF, URDF
from certify.formats.mjcf import quoting as in_mjcf
from certify.formats.quotes import Place, Quote
from certify.formats.sdf import quoting as in_sdf
from certify.formats.urdf import quoting as in_urdf

_QUOTERS = {MJCF.name: in_mjcf.quotes, URDF.name: in_urdf.quotes, SDF.name: in_sdf.quotes}


def quotes(description: Description, place: Place) -> list[Quote]:
    """One quotation for each element that has a say in the value, the likeliest first."""
    quoter = _QUOTERS.get(description.format.name)
    return [quote for quote in quoter(description, place) if quote.text] if quoter else []
