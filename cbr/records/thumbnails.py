"""What an attached file is, judged by its contents and never by its name, and its thumbnail."""

import io
import subprocess
import sys
from pathlib import Path

from PIL import Image, ImageOps

from memory.errors import InputError, LimitError

THUMBNAIL_SIDE = 480
MAX_PIXELS = 80_000_000
PDF_SECONDS = 20


def examine(content: bytes, filename: str) -> tuple[str, bytes | None]:
    """The media type of a PNG, JPEG or PDF file, and a JPEG thumbnail. A PDF that cannot be drawn has none."""
    if content.startswith(b"%PDF-"):
        page = _first_page(content)
        return "application/pdf", _thumbnail(Image.open(io.BytesIO(page))) if page else None
    too_large = LimitError.at("file", f"{filename} is over the limit of {MAX_PIXELS // 10**6} megapixels")
    try:
        image = Image.open(io.BytesIO(content), formats=("PNG", "JPEG"))
        if image.width * image.height <= MAX_PIXELS:
            return "image/png" if image.format == "PNG" else "image/jpeg", _thumbnail(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise InputError.at("file", f"{filename} is not a whole PNG, JPEG or PDF file") from None
    raise too_large


def _thumbnail(image: Image.Image) -> bytes:
    if image.mode == "I;16":  # as radiographs are saved; converting alone would clip nearly everything to white
        image = image.point(lambda grey: grey / 256)
    if image.mode not in ("RGB", "L"):  # palettes and single bits would shrink without smoothing
        image = image.convert("RGBA")
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    stream = io.BytesIO()
    on_white.convert("RGB").save(stream, "JPEG", quality=82)
    return stream.getvalue()


def _first_page(pdf: bytes) -> bytes:
    # In a process of its own: PDFium is not safe among threads, and a broken file can hang or crash it.
    command = [sys.executable, "-P", str(Path(__file__).with_name("first_page.py")), str(2 * THUMBNAIL_SIDE)]
    try:
        return subprocess.run(command, input=pdf, capture_output=True, timeout=PDF_SECONDS, check=True).stdout
    except subprocess.SubprocessError:
        return b""
