"""A program: reads a PDF from standard input and writes its first page as a PNG with the longer side given."""

import sys

import pypdfium2

if __name__ == "__main__":
    page = pypdfium2.PdfDocument(sys.stdin.buffer.read())[0]
    page.render(scale=int(sys.argv[1]) / max(page.get_size())).to_pil().save(sys.stdout.buffer, "PNG")
