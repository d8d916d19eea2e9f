"""How methods and steps are presented. A step that is not listed here is shown by its title alone."""

from typing import NamedTuple

from facecr_core.formats.methods import MethodSpec


class About(NamedTuple):
    summary: str
    formula: str = ""  # LaTeX


COLOURS = {
    "nn": "#8A8F98",
    "lrc": "#999933",
    "svm": "#CC79A7",
    "src": "#E69F00",
    "crc_rls": "#2C7FC1",
    "bf_crc": "#C2185B",
    "bf_detail_crc": "#00A5B5",
    "kpca_nn": "#6FBF9B",
    "kcrc": "#009E73",
    "fisherfaces": "#A6761D",
    "procrc": "#7C6FD6",
    "nrc": "#B04FA0",
    "rrc": "#CC6677",
    "regional_crc": "#D55E00",
    "elastic_kcrc": "#8FA800",
}
OTHER_COLOURS = ("#9B59D0", "#56B4E9", "#E07B91", "#7A8B22", "#8D6E63", "#5C6BC0", "#EF6C57", "#26A69A")

# Settings that a description of a method leaves unsaid.
UNREMARKABLE = {
    *((name, False) for name in ("unit_first", "center", "pairwise", "identity", "eigenfaces", "channels_last")),
    *((name, True) for name in ("unit", "denoise", "coarse", "shifts", "mirror", "trust", "lines")),
    ("fine", "strips"),
    ("directions", 0),
}

# Keys of references.bib.
SET_SOURCES = {
    "Yale": ("belhumeur1997",),
    "FERET": ("phillips2000",),
    "LFW": ("huang2007",),
    "ORL": ("samaria1994",),
    "AR": ("martinez1998",),
    "Extended Yale B": ("georghiades2001", "lee2005"),
}
METHOD_SOURCES = {"bf_crc": ("khaji",), "bf_detail_crc": ("khaji",), "kcrc": ("zhangdong",)}
STEP_SOURCES = {
    "bilateral": ("tomasi1998",),
    "tan_triggs": ("tan2010",),
    "gabor": ("liu2002",),
    "lbp": ("ahonen2006",),
    "hog": ("dalal2005",),
    "eigenfaces": ("turk1991",),
    "kpca": ("scholkopf1997",),
    "lda": ("belhumeur1997",),
    "random": ("wright2009",),
    "lrc": ("naseem2010",),
    "svm": ("cortes1995",),
    "src": ("wright2009",),
    "crc": ("zhang2011",),
    "procrc": ("cai2016",),
    "nrc": ("xu2019",),
    "rrc": ("yang2013",),
}

# The known sets whose test images had a part in a step's design.
DEVELOPED_ON = {
    "regional_crc": ("ORL", "AR", "Extended Yale B"),
    "elastic_kcrc": ("ORL", "AR", "Extended Yale B", "Yale", "FERET", "LFW"),
}

ABOUT_STEPS = {
    "bilateral": About(
        "A blur that keeps edges. Its detail layer is what the blur removes.",
        r"\tilde f(p) \propto \sum_q e^{-\|p-q\|^2 / 2\sigma_s^2}\, e^{-(f(p)-f(q))^2 / 2\sigma_r^2}\, f(q)",
    ),
    "equalize": About("Spreads each image's grey levels evenly from black to white."),
    "gamma": About("Raises grey levels to a power, which lifts the shadows.", r"255\,(I / 255)^{p}"),
    "tan_triggs": About("Takes out hard lighting: a power law, a band-pass filter and equal contrast."),
    "resize": About("Makes the images smaller or larger."),
    "gabor": About("How strong each wavelength and direction is, at a grid of places."),
    "lbp": About("Counts, block by block, which neighbours are brighter than each pixel."),
    "hog": About("The directions of edges in each cell, normalised over blocks."),
    "gradients": About("The signed directions of edges in 28×20 cells, made to ignore lighting."),
    "onnx": About("What a pretrained network makes of each image."),
    "eigenfaces": About("Keeps the directions in which the training faces vary most."),
    "kpca": About("Eigenfaces in the space of a Gaussian kernel.", r"k(a, b) = e^{-\gamma \|a - b\|^2}"),
    "lda": About(
        "Keeps the directions that best tell people apart.", r"W = \arg\max |W^\top S_b W| \,/\, |W^\top S_w W|"
    ),
    "random": About("Keeps some directions chosen at random."),
    "nn": About("The nearest training face wins.", r"\arg\min_k \min_{x \in X_k} \|y - x\|"),
    "lrc": About(
        "Each person's images alone try to rebuild the face; the best fit wins.",
        r"\arg\min_k \min_\beta \|y - X_k \beta\|",
    ),
    "svm": About(
        "A linear support vector machine separates each person from the rest.", r"\arg\max_k\; w_k^\top y + b_k"
    ),
    "src": About(
        "A few training faces, from anyone, rebuild the face; whose did the most work?",
        r"\alpha = \arg\min \tfrac12 \|y - X\alpha\|^2 + \lambda \|\alpha\|_1,\quad \arg\min_k \|y - X_k \alpha_k\|",
    ),
    "crc": About(
        "All training faces together rebuild the face, in one matrix product; whose did the most work?",
        r"\rho = (X^\top X + \lambda I)^{-1} X^\top y,\quad \arg\min_k \|y - X_k \rho_k\| \,/\, \|\rho_k\|",
    ),
    "procrc": About(
        "CRC that also asks each person's part of the code to stay near the whole.",
        r"\min_\alpha \|y - X\alpha\|^2 + \lambda \|\alpha\|^2 + \tfrac{\gamma}{K} \sum_k \|X\alpha - X_k\alpha_k\|^2",
    ),
    "nrc": About(
        "Training faces may only be added, never subtracted, which keeps the code sparse.",
        r"\alpha = \arg\min_{\alpha \ge 0} \|y - X\alpha\|^2,\quad \arg\min_k \|y - X_k \alpha_k\|",
    ),
    "rrc": About(
        "Ridge regression that learns, for each face, which pixels to ignore.",
        r"\min_\alpha \|W(y - X\alpha)\|^2 + \lambda \|\alpha\|^2,\quad w_i = 1 / (1 + e^{8(e_i^2/\delta - 1)})",
    ),
    "regional_crc": About(
        "Our own: gradient features and one CRC per face region, so that a hidden region costs only its vote.",
        r"\alpha = (X_r^\top X_r + \lambda I)^{-1} X_r^\top y_r,\quad "
        r"\arg\max_k\; n_k^{-3/4} \sum_r \langle X_r \alpha, y_r \rangle^5 \, \langle X_{rk} \alpha_k, y_r \rangle",
    ),
    "elastic_kcrc": About(
        "Our own: kernel CRC in which each region of a face may move to match, and counts as far as it does.",
        r"k(y, x) = \sum_r t_r \max_d\, w_d \cos_r(y_d, x),\quad \alpha = K (K^\top K + \lambda I)^{-1} k(y)",
    ),
}


def sources_of(method: MethodSpec) -> tuple[str, ...]:
    own = () if method.external else METHOD_SOURCES.get(method.name or "", ())
    return tuple(
        dict.fromkeys([*own, *(key for step in method.steps or () for key in STEP_SOURCES.get(step.step, ()))])
    )
