import io
import json

import pytest
from PIL import Image

from cbr import InputError, LimitError, NotFoundError
from memory.limits import ATTACHMENT_BYTES
from tests.records.files import picture


@pytest.fixture(autouse=True)
def records(book):
    book.put_part("A/1", ["rib"])
    book.record("A/1", "misrun", episode="E1")


def thumbnail_of(book, content):
    kept = book.attach(content, part="A/1", filename="file")
    return Image.open(io.BytesIO(book.attached_file(kept.attachment, thumbnail=True).content))


@pytest.mark.parametrize(
    ("format", "media"), [("PNG", "image/png"), ("JPEG", "image/jpeg"), ("PDF", "application/pdf")]
)
def test_a_file_comes_back_whole_and_has_a_thumbnail(book, format, media):
    content = picture(format)
    kept = book.attach(content, part="A/1", filename=r"C:\photos\misnamed.gif")

    assert (kept.filename, kept.media_type, kept.size) == ("misnamed.gif", media, len(content))
    assert book.attached_file(kept.attachment).content == content
    small = thumbnail_of(book, content)
    assert small.size == (480, 240)
    assert small.getpixel((240, 120)) == pytest.approx((0, 0, 128), abs=4)


def test_a_photograph_taken_sideways_is_shown_upright(book):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert thumbnail_of(book, picture("JPEG", exif=exif)).size == (240, 480)


@pytest.mark.parametrize(("mode", "colour", "grey"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 2**15, 128), ("1", 0, 0)])
def test_thumbnails_keep_the_look_of_unusual_pictures(book, mode, colour, grey):
    assert thumbnail_of(book, picture(mode=mode, colour=colour)).getpixel((9, 9)) == pytest.approx((grey,) * 3, abs=2)


def test_a_pdf_that_cannot_be_drawn_is_kept_without_a_thumbnail(book):
    kept = book.attach(b"%PDF-1.7 locked", part="A/1", filename="drawing.pdf")
    assert not kept.has_thumbnail
    with pytest.raises(NotFoundError, match="no thumbnail"):
        book.attached_file(kept.attachment, thumbnail=True)


@pytest.mark.parametrize("content", [b"", b"<html><script>1</script>", picture("GIF"), picture()[:300]])
def test_other_files_are_refused(book, content):
    with pytest.raises(InputError, match="not a whole PNG, JPEG or PDF"):
        book.attach(content, part="A/1", filename="photo.png")
    assert book.attachments(part="A/1").attachments == ()


def test_limits(book):
    with pytest.raises(LimitError, match="25 MB"):
        book.attach(b"%PDF-" + bytes(ATTACHMENT_BYTES), part="A/1", filename="large.pdf")
    with pytest.raises(LimitError, match="megapixels"):
        book.attach(picture(size=(9000, 9000), mode="1", colour=0), part="A/1", filename="wide.png")


def test_an_attachment_needs_one_owner_on_record(book):
    with pytest.raises(InputError, match="either a part or an episode"):
        book.attach(picture(), part="A/1", episode="E1", filename="a.png")
    with pytest.raises(NotFoundError, match="no part"):
        book.attach(picture(), part="B", filename="a.png")


def test_attachments_follow_their_owners(book):
    own = book.attach(picture(), part="A/1", filename="a.png")
    of_episode = book.attach(picture(), episode="E1", filename="a.png")
    assert book.attach(picture(), episode="E1", filename="a.png") == of_episode
    book.update_episode("E1", cause="cold metal")
    assert book.attachments(part="A/1").attachments == (own, of_episode)

    book.delete_episode("E1")
    assert book.attachments(part="A/1").attachments == (own,)
    book.delete_part("A/1")
    with pytest.raises(NotFoundError):
        book.attached_file(own.attachment)


def test_over_http_a_file_cannot_run_as_a_page(client):
    def upload(content, name):
        return client.post("/api/v1/attachments?episode=E1", data={"file": (io.BytesIO(content), name)})

    assert upload(b"<svg/>", "a.svg").status_code == 422
    number = upload(picture() + b"<script>1</script>", "page.html").json["attachment"]
    served = client.get(f"/api/v1/attachments/{number}")
    assert (served.mimetype, served.headers["X-Content-Type-Options"]) == ("image/png", "nosniff")
    assert "sandbox" in served.headers["Content-Security-Policy"]
    assert served.headers["Content-Disposition"].endswith("page.html.png")
    assert client.get(f"/api/v1/attachments/{number}/thumbnail").mimetype == "image/jpeg"

    drawing = upload(picture("PDF"), "a.pdf").json["attachment"]
    assert client.get(f"/api/v1/attachments/{drawing}").headers["Content-Disposition"].startswith("attachment")
    assert client.delete(f"/api/v1/attachments/{number}").status_code == 200
    assert [each["filename"] for each in client.get("/api/v1/attachments?part=A/1").json["attachments"]] == ["a.pdf"]


def test_by_command(run, tmp_path):
    (tmp_path / "tear.jpg").write_bytes(picture("JPEG"))
    number = json.loads(run("attachment", "add", tmp_path / "tear.jpg", "--episode", "E1", "--json").stdout)[
        "attachment"
    ]
    assert "tear.jpg" in run("attachment", "list", "--part", "A/1").stdout
    run("attachment", "save", number, tmp_path / "copy.jpg")
    assert (tmp_path / "copy.jpg").read_bytes() == picture("JPEG")
    run("attachment", "delete", number)
    assert "no attachment" in run("attachment", "delete", number, code=1).stderr
