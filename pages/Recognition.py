import streamlit as st

from facecr_app.screens import recognition
from facecr_app.screens.recognition import BY_DIMS, BY_PARAMETER, BY_TRAINING, CURVES, OPEN_SET, VIEWS
from facecr_app.ui import controls, methods, outside, panels, results
from facecr_app.ui.shell import chosen_faces, screen

with screen("Recognition", "How accuracy depends on settings and training images, and what happens with strangers."):
    faces = chosen_faces()
    dataset = faces.dataset
    with st.container(border=True):
        preset = controls.preset(dataset, "recognition")
        views = [view for view in VIEWS if not (preset and view == BY_TRAINING)]  # a protocol has its own split
        view = st.segmented_control(
            "View", views, default=BY_DIMS, required=True, key=f"view-{len(views)}", **controls.KEEP
        )
        if preset:
            fields = controls.preset_fields(preset, swept=view == BY_DIMS)
        else:
            keys = methods.choose(("kcrc",), "varied-methods") if view == BY_PARAMETER else methods.choose()
            first, second, third = st.columns([2, 2, 1])
            with first:
                dims = None if view == BY_DIMS else controls.dimensions()
            with first if view == BY_DIMS else second:
                sizes = recognition.training_sweep(faces) if view == BY_TRAINING else {}
                split = {} if sizes else controls.split(dataset)
            with second if view == BY_DIMS else third:
                repeats = controls.repeats(dataset, 3)
            own_controls = st.container()
            fields = controls.advanced(dataset, split, keys, dims) | {"repeats": repeats}
            fields["sweep"] = recognition.dimension_sweep(dataset, fields) if view == BY_DIMS else sizes
        with st.container() if preset else own_controls:
            if view == BY_PARAMETER:
                fields["sweep"] = recognition.parameter_sweep(fields)
            elif view == OPEN_SET:
                fields |= recognition.open_set(fields)
    own_panels = [panels.confused_pairs] if view == CURVES else []
    results.live(faces.experiment(**fields, curves=view == CURVES), *own_panels, outside.own_method)
