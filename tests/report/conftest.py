import csv
import os
import shutil
import subprocess

import numpy as np
import pytest

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Not for the session: Playwright cannot be started twice at once.
@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, which asks nothing of the network by itself."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="module")
def open_report(browser):
    """Open a sweep's page. Its `trouble` lists requests, messages and errors."""

    def open_page(folder, width=1280):
        address = (folder / "report.html").as_uri()
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        trouble = page.trouble = []
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url == address or trouble.append(asked.url))
        page.goto(address)
        page.click("#unfold")
        return page

    return open_page


@pytest.fixture(scope="session")
def swept(gridrun_in, tmp_path_factory):
    """Run a sweep once, however many tests ask for it, and return its folder."""
    folders = {}

    def run(*arguments, status=0):
        if arguments not in folders:
            place = tmp_path_factory.mktemp("report")
            done = gridrun_in(place, *arguments, "out=sweep", status=status, env={"COLUMNS": "80"})
            assert done.stderr == ""
            (place / "printed.txt").write_text(done.stdout, encoding="utf-8")
            folders[arguments] = place / "sweep"
        return folders[arguments]

    return run


@pytest.fixture(scope="session")
def both_tasks(swept):
    """Every kind of algorithm on the demo data, over two seeds."""
    return swept("algo=kmeans,agglomerative,hdbscan,logistic,tree", "k=2,3,auto", "seed=0,1")


@pytest.fixture(scope="session")
def short_model(swept):
    return swept("algo=logistic", "preprocessing=risk_bands", "selection=stepwise")


@pytest.fixture(params=["beliefs", "erce2019", "enem2018"])
def recipe(request, swept):
    """The folder of each paper's sweep."""
    arguments = [f"experiment={request.param}"]
    if request.param != "beliefs":
        data = request.getfixturevalue("data_dir")
    if request.param == "enem2018":
        arguments.append(f"dataset.path={data / 'enem/sample_2018.csv'}")
        arguments.append(f"dataset.external.path={data / 'enem/sample_2017.csv'}")
    return swept(*arguments)


@pytest.fixture(scope="session")
def csv_file(tmp_path_factory):
    """Write columns to a CSV file, and return the override that names it."""

    def write(name, columns):
        path = tmp_path_factory.mktemp("data") / f"{name}.csv"
        with path.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([columns, *zip(*columns.values(), strict=True)])
        return f"dataset={path}"

    return write


@pytest.fixture(scope="session")
def long_questions(swept, csv_file):
    """A sweep on 150 long Spanish questions that differ only at their ends."""
    generator = np.random.default_rng(0)
    group = generator.integers(3, size=300)
    stem = (
        "¿Con qué frecuencia, durante los últimos doce meses, alguien de tu familia o de tu "
        "comunidad te ha acompañado fuera del horario escolar? Considera todas las ocasiones:"
    )
    columns = {
        f"{stem} actividad {number:03}": np.clip(
            generator.normal(2 + group * generator.random()).round(), 1, 5
        ).astype(int)
        for number in range(150)
    }
    return swept(csv_file("long", columns), "algo=agglomerative", "k=5")


@pytest.fixture
def pdflatex(tmp_path):
    """Compile sources as one article with booktabs alone. Return its log, and the PDF's text."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext on PATH")

    def run(*command):
        options = {"capture_output": True, "encoding": "utf-8", "errors": "replace"}
        env = os.environ | {"max_print_line": "1000"}
        done = subprocess.run(command, cwd=tmp_path, env=env, check=False, **options)
        assert done.returncode == 0, done.stdout[-2000:]
        return done.stdout

    def compile_sources(sources):
        start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        document = "\n".join([start, *sources, r"\end{document}"])
        (tmp_path / "paper.tex").write_text(document, encoding="utf-8")
        log = run("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex")
        return log, run("pdftotext", "-layout", "paper.pdf", "-")

    return compile_sources
