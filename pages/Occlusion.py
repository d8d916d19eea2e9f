import streamlit as st

from facecr_app.ui import controls, methods, outside, panels, results
from facecr_app.ui.shell import chosen_faces, screen

with screen("Occlusion", "How methods hold up when test faces are partly hidden. Training faces stay clean."):
    faces = chosen_faces()
    faces.dataset.require_images("Damage")
    dataset = faces.dataset
    with st.container(border=True):
        if preset := controls.preset(dataset, "occlusion"):
            fields = controls.preset_fields(preset)
        else:
            names = methods.choose(("regional_crc", "crc_rls", "kcrc", "src"), "occlusion-methods")
            worn = set(dataset.attributes.get("disguise", ()))
            kinds = {kind: title for kind, title in controls.DAMAGE.items() if kind != "none"}
            kinds |= {kind: f"Real {kind}" for kind in ("sunglasses", "scarf") if {"none", kind} <= worn}
            first, second, third, fourth, fifth = st.columns([3, 3, 3, 2, 3])
            kind = first.selectbox(
                "Damage", kinds, 1, kinds.__getitem__, key=f"occlusion-{len(kinds)}", **controls.KEEP
            )
            with second:
                dims = controls.dimensions()
            if kind in worn:
                split = {"kind": "metadata", "train": {"disguise": "none"}, "test": {"disguise": kind}}
                fields = controls.advanced(dataset, split, names, dims)
            else:
                with third:
                    split = controls.split(dataset)
                with fourth:
                    repeats = controls.repeats(dataset, 1)
                with fifth:
                    picture = {"picture": controls.occluder()} if kind == "block" else {}
                if "none" in worn:
                    split["only"] = {"disguise": "none"}
                fields = controls.advanced(dataset, split, names, dims) | {"repeats": repeats}
                fields |= {"corruption": {"kind": kind, **picture}, "sweep": {"level": [0, 0.1, 0.2, 0.3, 0.5, 0.7]}}
    results.live(faces.experiment(**fields), panels.damaged_strip, outside.own_method)
