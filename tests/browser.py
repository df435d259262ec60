"""Opens a page in headless Chromium, with no network."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

# A file's own page cannot be scripted from outside, so its text is framed at each width.
FRAME = """<!doctype html><meta charset="utf-8"><body><script>
const found = {};
for (const width of [390, 1280]) {
  const frame = Object.assign(document.createElement("iframe"), {width, height: 900, srcdoc: PAGE});
  frame.onload = () => {
    const page = frame.contentDocument;
    found[width] = {
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      text: page.body.innerText,
      charts: page.querySelectorAll("svg").length,
      active: page.querySelectorAll("script, img, iframe, object, [onerror], [src]").length,
      requests: frame.contentWindow.performance.getEntriesByType("resource").length,
    };
    document.title = JSON.stringify(found).replace(/ /g, "\\\\u0020");
  };
  document.body.append(frame);
}
</script>"""


def visit(page):
    """The page's visible text, once it is seen to be inert, offline and whole at both widths."""
    browser = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if browser is None:
        pytest.skip("needs Chromium")
    source = json.dumps(Path(page).read_text(encoding="utf-8")).replace("<", "\\u003c")
    Path("frame.html").write_text(FRAME.replace("PAGE", source))
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--dump-dom",
    ]
    flags += [
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={Path('profile').resolve()}",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    dom = subprocess.run(
        [browser, *flags, Path("frame.html").resolve().as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    views = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom, re.DOTALL)[1]))
    assert [(each["overflow"], each["active"], each["requests"]) for each in views.values()] == [
        (0, 0, 0)
    ] * 2
    return views["390"]
