"""The first screen: methods side by side on the same splits."""

import streamlit as st

from facecr_app.ui import controls, methods, outside, panels, results
from facecr_app.ui.shell import chosen_faces, screen

with screen("Compare", "Face recognition methods on the same splits, and whether the difference between them is real."):
    faces = chosen_faces()
    with st.container(border=True):
        if preset := controls.preset(faces.dataset, "recognition"):
            fields: controls.Fields = controls.preset_fields(preset, swept=False)
        else:
            names = methods.choose()
            first, second, third, fourth = st.columns([3, 3, 2, 6])
            with first:
                dims = controls.dimensions()
            with second:
                split = controls.split(faces.dataset)
            with third:
                repeats = controls.repeats(faces.dataset, 5, 5)
            with fourth:
                damage = controls.damage()
            fields = controls.advanced(faces.dataset, split, names, dims) | {"corruption": damage, "repeats": repeats}
    results.live(faces.experiment(**fields), panels.disagreements, outside.own_method, above=panels.sample_faces)
