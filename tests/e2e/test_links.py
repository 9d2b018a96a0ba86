"""Every link, picture and anchor in the Markdown files leads somewhere."""
import re
from urllib.parse import unquote

import pytest

from support import EXAMPLES, ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *EXAMPLES.glob("**/*.md"),
                ROOT / "store/FORMAT.md"])


def prose(page):
    """A page without its blocks of code."""
    text = re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)
    return re.sub(r"\n\n(    .*\n)+", "\n\n", text)


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    found = set()
    for heading in re.findall(r"^#+ +(.*)", prose(page), re.M):
        slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        found.add(next(name for name in (slug, *(f"{slug}-{n}" for n in range(1, len(found) + 1)))
                       if name not in found))
    return found


def links(page):
    """The file and anchor of each link within the project."""
    text = re.sub(r"`[^`]*`", "code", prose(page))
    targets = re.findall(r"\]\(([^)\s]+)\)", text) + re.findall(r"^\[.+\]: +(\S+)", text, re.M)
    for target in targets:
        if not re.match("https?://", target):
            name, _, anchor = unquote(target).partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def broken(page):
    return [f"{file.name}#{anchor}" for file, anchor in links(page)
            if not file.exists() or (anchor and anchor not in anchors(file))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert broken(page) == []
    assert all(file.is_relative_to(ROOT) for file, _ in links(page))


def test_broken_links_are_found(write):
    write("b.md", "# B\n\n## A job's `why`\n\n## B\n\n```\n# comment\n```\n")
    page = write("a.md", "# A\n\n[1](b.md#a-jobs-why) [2](b.md#b-1) [3](#a) `x[4](y)`\n"
                         "[5](b.md#comment) ![6](c.svg) [`7`](#b)\n")
    assert broken(page) == ["b.md#comment", "c.svg#", "a.md#b"]


def test_the_readme_maps_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {file for file, _ in links(ROOT / "README.md")}


def test_pages_that_the_code_names_exist():
    sources = [path for top in ("fs", "store", "tools") for path in (ROOT / top).rglob("*.[ch]")]
    named = {name for path in sources
             for name in re.findall(rb"docs/[\w-]+\.md", path.read_bytes())}
    assert named and [name for name in named if not (ROOT / name.decode()).exists()] == []
