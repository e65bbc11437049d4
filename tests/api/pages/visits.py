"""Visiting pages without a browser."""

import re
import time
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urlsplit


class Page(HTMLParser):
    """A response's elements, as (tag, attributes), and its visible text."""

    def __init__(self, response):
        super().__init__()
        self.status, self.address = response.status_code, response.request.full_path
        self.elements, self._words = [], []
        self.feed(response.text if response.mimetype == "text/html" else "")
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self._words.append(data)

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]

    def is_waiting(self):
        return any("data-waiting" in attributes for _, attributes in self.elements)

    def addresses(self):
        found = (attributes.get(name) for _, attributes in self.elements for name in ("href", "src", "data-from"))
        return [address.partition("#")[0] for address in found if address and not address.startswith("#")]

    def fields(self):
        """What its inputs would send, were they left alone."""
        inputs = [each for each in self.all("input") if each.get("name") and each.get("type") != "file"]
        sent = [each for each in inputs if each.get("type") not in ("radio", "checkbox") or "checked" in each]
        fields = {}
        for each in sent:
            fields.setdefault(each["name"], []).append(each.get("value", ""))
        return fields


def visit(client, address, data=None):
    """The page at an address, or that a form leads to, once nothing on it is waiting."""
    response = client.open(address, method="GET" if data is None else "POST", data=data, follow_redirects=True)
    deadline = time.monotonic() + 300
    while (page := Page(response)).is_waiting():
        assert time.monotonic() < deadline, page.text
        time.sleep(0.1)
        response = client.get(page.address)
    return page


def crawl(client, *starts):
    """One page of each kind that can be reached: addresses that differ only in their values count as one."""
    waiting, seen = list(starts), set()
    while waiting:
        address = waiting.pop(0)
        parts = urlsplit(address)
        kind = re.sub(r"\d+", "0", parts.path), frozenset(name for name, _ in parse_qsl(parts.query)) - {"offset"}
        if kind not in seen and not parts.path.endswith(".xlsx"):
            seen.add(kind)
            yield (page := visit(client, address))
            waiting += page.addresses()
