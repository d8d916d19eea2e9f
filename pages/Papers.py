import streamlit as st

from facecr_app.screens import papers
from facecr_app.ui.shell import chosen_faces, screen

PURPOSE = "Every figure that Khaji et al. (BF+CRC_RLS) and Zhang & Dong (KCRC) print, beside what we measure."
VIEWS = {
    "Tables": papers.tables,
    "The testing kernel": papers.kernel,
    "Claims in prose": papers.claims,
    "Our method": papers.ours,
    "Later methods": papers.later,
    "Our readings": papers.readings,
    "Share": papers.share,
}
SHOW_OURS = ("Our method", "Share")

with screen("Paper check", PURPOSE):
    faces, top = chosen_faces(), st.empty()
    record, live = papers.measurements(faces, top, st.session_state.get("paper-view") in SHOW_OURS)
    with top.container():
        papers.summary(record)
    for tab, view in zip(st.tabs(list(VIEWS), key="paper-view", on_change="rerun"), VIEWS.values(), strict=True):
        if tab.open:
            with tab:
                view(record, live)
    papers.foot()
