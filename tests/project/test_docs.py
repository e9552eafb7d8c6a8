import re

from programs import ROOT


def test_every_link_in_the_docs_leads_to_a_file():
    pages = [ROOT / "README.md", *(page for folder in ("docs", "src", "tools", "tests")
                                   for page in (ROOT / folder).rglob("*.md"))]
    targets = [page.parent / link for page in pages
               for link in re.findall(r"\]\(([^)#:\n]+)", page.read_text())]
    assert targets
    assert [target for target in targets if not target.exists()] == []
