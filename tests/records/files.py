import io

from PIL import Image


def picture(format="PNG", size=(1200, 600), mode="RGB", colour="navy", **options):
    stream = io.BytesIO()
    Image.new(mode, size, colour).save(stream, format, **options)
    return stream.getvalue()
