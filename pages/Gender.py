import numpy as np
import streamlit as st

from facecr_app.screens import gender
from facecr_app.ui import controls, methods, outside, panels, results, show
from facecr_app.ui.shell import chosen_faces, screen

with screen("Gender", "Predict gender, or any attribute with two values, for people whom the method has never seen."):
    faces = chosen_faces()
    dataset = faces.dataset
    if not (suited := gender.attributes(dataset)):
        show.notice("This dataset has no attribute with two values. Add a table like this on the Dataset screen.")
        st.code("person,gender\nanna,woman\nben,man", language=None)
        st.stop()
    with st.container(border=True):
        if preset := controls.preset(dataset, "gender", start_on_one=True):
            fields = controls.preset_fields(preset)
        else:
            names = methods.choose(("regional_crc", "crc_rls", "bf_crc", "svm", "nn"), "gender-methods")
            first, second, third, fourth = st.columns([2, 2, 2, 1])
            target = first.selectbox("Attribute", suited, key=f"target-{'-'.join(suited)}", **controls.KEEP)
            with second:
                dims = controls.dimensions()
            values = gender.two_values(dataset, target)
            fewest = min(len(np.unique(dataset.labels[dataset.attributes[target] == value])) for value in values)
            folds = third.slider("Folds", 2, 10, min(max(fewest, 2), 4), key=f"folds-{fewest}", **controls.KEEP)
            with fourth:
                repeats = controls.repeats(dataset, 1)
            split = {"kind": "disjoint", "folds": folds, **gender.only(dataset, target, values)}
            fields = controls.advanced(dataset, split, names, dims, attribute=True)
            fields |= {"target": target, "repeats": repeats}
    results.live(faces.experiment(**fields), panels.misclassified, outside.own_method)
