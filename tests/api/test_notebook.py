import base64
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples" / "notebook.ipynb"


def test_the_example_runs_in_a_kernel_to_its_plots_and_a_leaderboard(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = NotebookClient(nbformat.read(NOTEBOOK, 4), timeout=300).execute(cwd=str(tmp_path))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output.text for output in outputs if output.output_type == "stream"]
    pictures = [base64.b64decode(each.data["image/png"]) for each in outputs if "image/png" in each.data]
    assert [picture[1:4] for picture in pictures] == [b"PNG"] * 2
    (board,) = (each.data["text/plain"] for each in outputs if "coverage" in each.data["text/plain"])
    ranked = [line.split()[1] for line in board.splitlines()[1:]]
    assert set(ranked) == {"auto", "trees", "last_year", "naive"}
    assert ranked.index("trees") < ranked.index("naive")
