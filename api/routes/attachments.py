"""Photographs and drawings."""

import io
import mimetypes
from typing import Any

from flask import Response, request, send_file
from flask_smorest.fields import Upload
from marshmallow import Schema
from werkzeug.datastructures import FileStorage

from api.context import current_book
from api.operations import Operations, respond
from cbr import Castbook
from cbr.front.attachments import MOST_BYTES, AttachedFile, Attachment
from cbr.schemas import argument_schema

routes = Operations("attachments", __doc__)
routes.question("GET", "/attachments", Castbook.attachments)
routes.change("DELETE", "/attachments/<int:attachment>", Castbook.delete_attachment)


class AttachmentUpload(Schema):
    file = Upload(required=True)


def _answers_with(*media_types: str) -> Any:
    content = {media: {"schema": {"type": "string", "format": "binary"}} for media in media_types}
    return routes.doc(responses={200: {"description": "The file.", "content": content}})


@routes.before_request
def allow_attachment() -> None:
    """Raise this request's limit to one attachment, with room for the form around it."""
    request.max_content_length = MOST_BYTES + 2**16


@routes.post("/attachments")
@routes.doc(operationId="attach")
@routes.arguments(argument_schema(Castbook.attachments, from_text=True), location="query", as_kwargs=True)
@routes.arguments(AttachmentUpload, location="files", as_kwargs=True)
@routes.answers(Attachment, 201)
def attach(file: FileStorage, **owner: str) -> Response:
    """Keep a PNG, JPEG or PDF file of up to 25 MB with either a part or an episode."""
    return respond(current_book().attach(file.read(), filename=file.filename, **owner), 201)


@routes.get("/attachments/<int:attachment>")
@routes.doc(operationId="attached_file")
@_answers_with("image/png", "image/jpeg", "application/pdf")
def attached_file(attachment: int) -> Response:
    """An attachment exactly as it was given."""
    return _inert(current_book().attached_file(attachment))


@routes.get("/attachments/<int:attachment>/thumbnail")
@routes.doc(operationId="thumbnail")
@_answers_with("image/jpeg")
def thumbnail(attachment: int) -> Response:
    """A small picture of an attachment."""
    return _inert(current_book().attached_file(attachment, thumbnail=True))


def _inert(file: AttachedFile) -> Response:
    """Serve a file so that it cannot run as a page, here or once saved. A PDF may hold script, so it downloads."""
    name = file.filename
    if mimetypes.guess_type(name)[0] != file.media_type:
        name += mimetypes.guess_extension(file.media_type) or ""
    is_pdf = file.media_type == "application/pdf"
    response = send_file(
        io.BytesIO(file.content), file.media_type, as_attachment=is_pdf, download_name=name, conditional=False
    )
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'; sandbox"
    return response
