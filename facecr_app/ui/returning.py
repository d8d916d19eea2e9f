"""Give a visitor their data and settings back after a reload or a lost connection."""

from pathlib import Path

import streamlit as st

from facecr_app.ui import show
from facecr_app.ui.resources import VISITOR, server, settings, visitor
from facecr_core.reporting.phrases import counted

SCRIPT = Path(__file__).with_name("returning.js").read_text("utf-8")
WIDGET, ANSWERED, LOST = "returning", "returning-answered", "returning-lost"


def recognise() -> None:
    """The key is in no address and no cookie, so neither a link nor another tab carries it."""
    guest = visitor()
    data = {"key": guest.key, "uploads": bool(guest.uploads), "answered": ANSWERED in st.session_state}
    st.components.v2.component(WIDGET, js=SCRIPT)(key=WIDGET, data=data, on_returned_change=_welcome_back)
    if st.session_state.pop(LOST, False):
        show.notice(f"You were away, so your uploads were released. They are kept {kept_for()}.", "warning")


def kept_for() -> str:
    hours, minutes = divmod(round(settings().idle_minutes), 60)
    time = counted(hours, "hour") if hours and not minutes else counted(60 * hours + minutes, "minute")
    return f"for {time} after this tab loses touch, or for 2 minutes if another visitor needs the memory"


def _welcome_back() -> None:
    kept = st.session_state[WIDGET].get("returned")
    if not isinstance(kept, dict) or kept.get("key") == st.session_state.get(VISITOR):
        return
    if guest := server().visitors.get(str(kept.get("key"))):
        st.session_state.update({**guest.state, VISITOR: guest.key})
    st.session_state.update({ANSWERED: True, LOST: bool(kept.get("uploads")) and not guest})
