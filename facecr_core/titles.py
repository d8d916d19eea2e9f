"""What methods, steps and parameters are called for a reader. A name that is not listed serves as its own title."""

# Unicode's embeddings, overrides and isolates. One that is left open reverses all the text that follows it.
_DIRECTION_CONTROLS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])

METHOD_TITLES = {
    "nn": "NN",
    "lrc": "LRC",
    "svm": "SVM",
    "src": "SRC",
    "crc_rls": "CRC_RLS",
    "bf_crc": "BF+CRC_RLS",
    "bf_detail_crc": "BF detail+CRC_RLS",
    "kpca_nn": "KPCA+NN",
    "kcrc": "KCRC",
    "fisherfaces": "Fisherfaces",
    "procrc": "ProCRC",
    "nrc": "NRC",
    "rrc": "RRC",
    "regional_crc": "Regional CRC",
    "elastic_kcrc": "Elastic KCRC",
}
_STEP_TITLES = {
    **METHOD_TITLES,
    "bilateral": "Bilateral filter",
    "equalize": "Equalisation",
    "tan_triggs": "Tan–Triggs",
    "lbp": "LBP",
    "hog": "HOG",
    "gradients": "Gradient cells",
    "onnx": "ONNX network",
    "kpca": "KPCA",
    "lda": "LDA",
    "random": "Random projection",
    "crc": "CRC",
}
_PARAMETER_TITLES = {
    "dims": "Dimensions",
    "lam": "λ",
    "gamma": "γ",
    "rho": "ρ",
    "tau": "τ",
    "alpha": "α",
    "sigma_spatial": "σs",
    "sigma_range": "σr",
    "sigma_inner": "Inner σ",
    "sigma_outer": "Outer σ",
    "center": "Centre the kernel",
    "pairwise": "One against one",
    "identity": "Identity block",
    "unit": "Unit length",
    "unit_first": "Unit length first",
    "eigenfaces": "On eigenfaces",
    "denoise": "Impulse filter",
    "fine": "Fine view",
    "coarse": "Coarse view",
}


def method_title(name: str) -> str:
    return METHOD_TITLES.get(name, name)


def step_title(name: str) -> str:
    return _STEP_TITLES.get(name) or _as_words(name)


def qualifier_title(name: str) -> str:
    """Of what stands before the dot in the name of a parameter: a step, a method or a label."""
    return _STEP_TITLES.get(name) or harmless(name[:1].upper() + name[1:])


def parameter_title(name: str) -> str:
    return _PARAMETER_TITLES.get(name) or _as_words(name)


def harmless(text: str) -> str:
    """Users' text, without the characters by which it could turn the words around it."""
    return text.translate(_DIRECTION_CONTROLS)


def show_value(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return "×".join(map(str, value))
    return f"{value:g}" if isinstance(value, float) else harmless(str(value))


def _as_words(name: str) -> str:
    return harmless(name[:1].upper() + name[1:].replace("_", " "))
