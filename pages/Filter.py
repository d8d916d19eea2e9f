import streamlit as st

from facecr_app.screens import filtering
from facecr_app.ui import controls, methods, results, show
from facecr_app.ui.shell import chosen_faces, screen

with screen(
    "Bilateral filter", "A blur that keeps edges, and the detail that it removes. Either layer can be classified."
):
    faces = chosen_faces()
    faces.dataset.require_images("The filter")
    filtering.both_layers(faces.dataset)
    st.subheader("Which layer and settings recognise best?", anchor=False)
    show.text(
        "The detail layer drops the lighting, which helps on aligned faces such as AR's and Yale B's. It needs that "
        "alignment: on ORL, whose heads turn and move, it loses to no filter at all."
    )
    with st.container(border=True):
        first, second = st.columns(2)
        with first:
            dims = controls.dimensions()
        with second:
            split = controls.split(faces.dataset) | {"within_training": True}
        fields = controls.advanced(faces.dataset, split)
    layers = [methods.entry(key, dims) for key in filtering.LAYERS]
    experiment = faces.experiment(**fields, methods=layers, sweep=filtering.GRID)
    results.live(experiment, above=filtering.carrier, clicked=filtering.carry)
