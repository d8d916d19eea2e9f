import streamlit as st

from facecr_app.screens import inspect as panels
from facecr_app.ui import controls, methods, results, running, show
from facecr_app.ui.shell import chosen_faces, screen
from facecr_core.reporting.protocol import protocol_sentence

with screen("Inspect", "Follow one face through a method, and see why it got its name."):
    faces = chosen_faces()
    faces.dataset.require_images("Following a face")
    with st.container(border=True):
        first, second, third = st.columns([1, 1, 2])
        offered = methods.on_offer()
        name = first.selectbox(
            "Method", offered, offered.index("crc_rls"), methods.title, key="inspected", **controls.KEEP
        )
        with third:
            damage = controls.damage()
        left, right = st.columns(2)
        with left:
            dims = controls.dimensions()
        with right:
            split = controls.split(faces.dataset)
        fields = controls.advanced(faces.dataset, split, [name], dims, twins=False) | {"corruption": damage}
        experiment = faces.experiment(**fields)
        face, truth = panels.choose_face(experiment, second)
    show.text(protocol_sentence(experiment.spec, faces.name))
    panels.explanation(experiment, face, truth, dims)
    st.subheader("On all the test faces", anchor=False)
    if (result := running.run(experiment, preview=False)).rows:
        with results.area():
            results.headline(result, experiment=experiment)
