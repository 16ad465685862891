import re
from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
SMALL = {"GAMES": 8, "STEPS": 1024, "ROUNDS": 4}  # in place of the sizes that the notebooks set
each_notebook = pytest.mark.parametrize("file", NOTEBOOKS, ids=lambda file: file.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One for all the notebooks, because its imports take longer than their cells."""
    manager = AsyncKernelManager()
    run_sync(manager.start_kernel)(cwd=tmp_path_factory.mktemp("notebooks"))
    yield manager
    run_sync(manager.shutdown_kernel)(now=True)


@pytest.mark.slow
@each_notebook
def test_it_runs_and_draws_as_many_pictures_as_were_committed(kernel, file):
    notebook = nbformat.read(file, as_version=4)
    committed = pictures(notebook)
    for cell in notebook.cells:
        for name, size in SMALL.items():
            cell.source = re.sub(rf"^{name} = .*", f"{name} = {size}", cell.source, flags=re.M)
    notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
    client = NotebookClient(notebook, km=kernel, timeout=300)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    assert pictures(notebook) == committed > 0


@each_notebook
def test_its_committed_output_has_no_warning_and_no_local_path(file):
    for output in outputs(nbformat.read(file, as_version=4)):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
        text = output.get("text") or output.get("data", {}).get("text/plain", "")
        assert not re.search(r"(?<![\w.])/\w+/", text)


@each_notebook
def test_it_ends_with_an_exercise(file):
    assert nbformat.read(file, as_version=4).cells[-1].source.startswith("## Exercise")
