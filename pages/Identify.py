import streamlit as st

from facecr_app.screens import identify
from facecr_app.ui.shell import chosen_faces, screen

with screen("Identify", "Name the face in a new photo after a whole set, or learn that it is no one in it."):
    faces = chosen_faces()
    with st.container(border=True):
        photos = identify.photos()
    identify.answers(faces, photos)
