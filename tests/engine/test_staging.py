import shutil
from pathlib import Path

import grimp

import storecast
from storecast.engine.staging import code_version

version = code_version.__wrapped__


def copied(tmp_path):
    unwanted = shutil.ignore_patterns("__pycache__", "static")
    return shutil.copytree(Path(storecast.__file__).parent, tmp_path / "storecast", ignore=unwanted)


def test_a_change_to_any_module_that_a_fit_imports_changes_its_key(tmp_path):
    package, graph = copied(tmp_path), grimp.build_graph("storecast", cache_dir=None)
    roots = {"storecast.engine.jobs", *graph.find_descendants("storecast.models")}
    modules = roots.union(*map(graph.find_upstream_modules, roots))
    assert {"storecast.numerics.ridge", "storecast.models.auto", "storecast.config.section"} <= modules
    seen = {version(package)}
    for module in modules:
        path = tmp_path / module.replace(".", "/")
        with (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).open("a") as file:
            file.write("#")
        seen.add(version(package))
    assert len(seen) == len(modules) + 1


def test_a_new_file_in_a_new_folder_changes_the_key_and_the_report_does_not(tmp_path):
    before = version(package := copied(tmp_path))
    (package / "report/page.py").write_text("")
    assert version(package) == before
    (package / "panel/new/deeper").mkdir(parents=True)
    (package / "panel/new/deeper/step.py").write_text("")
    assert version(package) != before
