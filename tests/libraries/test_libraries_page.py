import re

from cli import ROOT


def test_the_pages_examples_run():
    page = (ROOT / "docs" / "guides" / "libraries.md").read_text("utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)
    assert len(examples) == 2
    for example in examples:
        exec(example, {})
