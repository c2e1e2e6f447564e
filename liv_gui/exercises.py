"""The students' notebooks, made from the solved scripts in `resources/exercises`.

A line `# %%` begins a cell of code, `# %% text` one of text, and `# %% answer` text that only solutions have.
On a line that ends in `# gap`, the assigned or returned expression is left for the student to write.
"""

import re

from engine.files.locations import resources_folder

_CELL = re.compile(r"^# %% ?(\w*)\n", re.MULTILINE)
_GAP = re.compile(r"^( *(?:return|[^=\n]+ =)) .*?  # gap$", re.MULTILINE)


def notebooks(*, solved: bool) -> dict[str, str]:
    """The text of each `.ipynb` file, by its name."""
    scripts = sorted((resources_folder() / "exercises").glob("*.py"))
    ending = "-solution.ipynb" if solved else ".ipynb"
    return {path.stem + ending: _notebook(path.read_text(encoding="utf-8"), solved) for path in scripts}


def _notebook(script: str, solved: bool) -> str:
    from nbformat import v4  # slow to import

    _, *parts = _CELL.split(script)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = v4.new_notebook(metadata={"kernelspec": kernel, "language_info": {"name": "python"}})
    for place, (kind, text) in enumerate(zip(parts[::2], map(str.strip, parts[1::2]), strict=True)):
        if not kind:
            code = text.replace("  # gap", "") if solved else _GAP.sub(r"\1 ...  # TODO: fill this gap", text)
            notebook.cells.append(v4.new_code_cell(code, id=f"cell-{place}"))
        elif solved or kind != "answer":
            notebook.cells.append(v4.new_markdown_cell(re.sub(r"(?m)^# ?", "", text), id=f"cell-{place}"))
    return v4.writes(notebook)
