"""Photographs and drawings."""

import io
import mimetypes
from collections.abc import Iterable
from typing import Any

from flask import Blueprint, Response, request, send_file
from werkzeug.datastructures import FileStorage

from api.context import current_book
from api.pages.addresses import go_back
from api.routing import Routes, inert, respond
from cbr import Castbook
from cbr.limits import ATTACHMENT_BYTES
from cbr.records.results import AttachedFile, Attachment
from cbr.schemas import argument_schema

routes = Routes("attachments", __doc__)
routes.question("GET", "/attachments", Castbook.attachments)
routes.change("DELETE", "/attachments/<int:attachment>", Castbook.delete_attachment)


views = Blueprint("attachments", __name__)


@routes.before_request
@views.before_request
def allow_attachment() -> None:
    """Raise this request's limit to one attachment, with room for the form around it."""
    request.max_content_length = ATTACHMENT_BYTES + 2**16


@routes.upload("/attachments", argument_schema(Castbook.attachments, from_text=True), Attachment, 201)
def attach(file: FileStorage, **owner: str) -> Response:
    """Keep a PNG, JPEG or PDF file of up to 25 MB with either a part or an episode."""
    return respond(current_book().attach(file.read(), filename=file.filename, **owner), 201)


def attached_file(book: Castbook, attachment: int) -> Response:
    """An attachment exactly as it was given."""
    return _send(book.attached_file(attachment))


def thumbnail(book: Castbook, attachment: int) -> Response:
    """A small picture of an attachment."""
    return _send(book.attached_file(attachment, thumbnail=True))


routes.document("/attachments/<int:attachment>", attached_file, "image/png", "image/jpeg", "application/pdf")
routes.document("/attachments/<int:attachment>/thumbnail", thumbnail, "image/jpeg")


@views.post("/attachments")
def add() -> Response:
    file = request.files["file"]
    owner = {name: request.args.get(name) for name in ("part", "episode")}
    current_book().attach(file.read(), filename=file.filename, **owner)
    return go_back("attached")


@views.post("/attachments/<int:attachment>/delete")
def remove(attachment: int) -> Response:
    current_book().delete_attachment(attachment)
    return go_back("deleted")


@views.app_template_global()
def pictures(episodes: Iterable[Any], most: int = 8) -> list[Attachment]:
    """The first few attachments of these episodes."""
    book = current_book()
    return [each for episode in episodes for each in book.attachments(episode=episode.episode).attachments][:most]


def _send(file: AttachedFile) -> Response:
    """Serve a file so that it cannot run as a page, here or once saved. A PDF may hold script, so it downloads."""
    name = file.filename
    if mimetypes.guess_type(name)[0] != file.media_type:
        name += mimetypes.guess_extension(file.media_type) or ""
    is_pdf = file.media_type == "application/pdf"
    return inert(
        send_file(
            io.BytesIO(file.content), file.media_type, as_attachment=is_pdf, download_name=name, conditional=False
        )
    )
