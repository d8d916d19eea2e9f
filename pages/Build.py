import streamlit as st

from facecr_app.screens import building
from facecr_app.ui import controls, results
from facecr_app.ui.shell import chosen_faces, screen

with screen("Build a method", "Put steps together, see what each does to a face, and measure what each adds."):
    faces = chosen_faces()
    left, right = st.columns(2)
    with left:
        building.start()
    with right:
        building.adder()
    places = building.steps()
    keeper = st.container()
    st.subheader("How well does it do?", anchor=False)
    with st.container(border=True):
        first, second, third = st.columns([2, 2, 1])
        with first:
            dims = controls.dimensions()
        with second:
            split = controls.split(faces.dataset)
        with third:
            repeats = controls.repeats(faces.dataset, 5)
        damage = controls.damage()
        fields = controls.advanced(faces.dataset, split) | {"corruption": damage}
    with building.ending_on_faults(keeper):
        steps = building.checked(dims)
        with keeper:
            building.keeper()
        building.pictures(faces.experiment(**fields, methods=[{"steps": steps}]), places)
    results.live(faces.experiment(**fields, methods=building.contenders(steps), repeats=repeats))
