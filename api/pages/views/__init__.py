"""A module for each section of the pages. A view reads the request, asks the castbook and names a template."""

from api.pages.views import (
    anomalies,
    attachments,
    clusters,
    demand,
    episodes,
    families,
    imports,
    parts,
    postmortem,
    reference,
    review,
    signing,
    suggestions,
)

VIEWS = (
    review,
    postmortem,
    clusters,
    parts,
    episodes,
    attachments,
    families,
    anomalies,
    demand,
    imports,
    reference,
    signing,
    suggestions,
)
