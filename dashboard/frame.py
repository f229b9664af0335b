"""What is round every page: the navigation and the run picker."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from arena._core.errors import InputError
from arena._core.text import visible
from arena._runs.launching import find_runs, runs_home

from .parts import notice, plain
from .views import audit, findings, launch, live, ranking

# Streamlit's own Stop button would be taken for one that stops the run.
_STYLE = """<style>
[data-testid=stMainBlockContainer] {padding: 3.5rem 2.5rem 3rem}
[data-testid=stStatusWidget] button {display: none}
</style>"""


def draw(place: Path) -> None:
    st.set_page_config("Guided Arena", layout="wide", initial_sidebar_state=230)
    st.html(_STYLE)
    runs = {path.resolve().name: path for path in find_runs(place)}
    if st.session_state.get("launched") in runs:
        st.session_state["run"] = st.session_state.pop("launched")
    elif runs and st.session_state.get("run") not in runs:
        st.session_state["run"] = next(iter(runs))  # the picker would keep the empty choice that it was drawn with
    chosen = st.sidebar.selectbox("Run", list(runs), key="run", format_func=visible, placeholder="No run yet")

    def page(title: str, show: Callable[[Path], None], default: bool = False) -> "st.Page":
        def with_run() -> None:
            st.header(title, anchor=False)
            if chosen is None:
                _wait_for_a_run(place)
            else:
                _guarded(show, runs[chosen])

        return st.Page(with_run, title=title, url_path=title.lower(), default=default)

    def launch_page() -> None:
        st.header("Launch", anchor=False)
        _guarded(launch.show, runs_home(place))

    pages = {
        "Live": page("Live", live.show, default=True),
        "Ranking": page("Ranking", ranking.show),
        "Findings": page("Findings", findings.show),
        "Audit": page("Audit", audit.show),
        "Launch": st.Page(launch_page, title="Launch", url_path="launch"),
    }
    st.session_state["pages"] = pages
    st.navigation(list(pages.values())).run()


def _guarded(show: Callable[[Path], None], path: Path) -> None:
    try:
        show(path)
    except InputError as error:
        notice("This cannot be shown.", str(error))


@st.fragment(run_every=1)
def _wait_for_a_run(place: Path) -> None:
    if find_runs(place):
        st.rerun()
    st.info("There is no run here yet. Start one on the Launch page, or type `arena run demo` in a terminal.")
    plain(f"Watching {place.resolve()}")
