import streamlit as st

from facecr_app.screens import dataset as panels
from facecr_app.screens import dataset_health, dataset_reading
from facecr_app.ui import uploads
from facecr_app.ui.resources import visitor
from facecr_app.ui.shell import chosen_faces, screen

with screen("Dataset", "Drop in a face set as you have it. See how it was read, and what is wrong with it."):
    faces = chosen_faces()
    with st.container(border=True):
        uploads.dataset()
    if draft := visitor().draft:
        dataset_reading.question(draft)
        st.stop()
    panels.overview(faces)
    if faces.upload:
        dataset_reading.controls(faces.upload)
    dataset_health.report(faces.dataset)
    panels.gallery(faces.dataset)
    panels.make_up(faces.dataset)
    panels.embeddings(faces)
