"""Text, tables and faces as HTML.

Streamlit's captions, alerts and tables render Markdown, in which a person's name could be a link or an image.
So anything that may hold users' text is escaped here and shown as HTML. Faces are inlined, since `st.image`
would serve them from an address that needs no cookie.
"""

import base64
import html
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from facecr_core.images import Picture
from facecr_core.reporting.table import Table
from facecr_core.titles import harmless

Tone = Literal["info", "success", "warning", "error"]
STYLE = f"<style>{Path(__file__).with_name('style.css').read_text('utf-8')}</style>"
DOUBT_COLOUR = np.array([214, 69, 65])


def escape(words: str) -> str:
    return html.escape(harmless(words))


def text(words: str) -> str:
    return f'<p class="fc-text">{escape(words)}</p>'


def quiet(*lines: str) -> str:
    return "".join(f'<p class="fc-quiet">{escape(line)}</p>' for line in lines)


def notice(words: str, tone: Tone = "info") -> str:
    return f'<p class="fc-notice fc-{tone}" role="{"alert" if tone == "error" else "status"}">{escape(words)}</p>'


def numbered(words: Iterable[str]) -> str:
    """Short texts in a row of boxes, each with its number."""
    return f'<ol class="fc-numbered">{"".join(f"<li>{escape(each)}</li>" for each in words)}</ol>'


def table(content: Table) -> str:
    numeric = [content.is_numeric(column) for column in range(len(content.header))]

    def cell(tag: str, words: str, row: int, column: int) -> str:
        place = row, column
        kinds = filter(None, [numeric[column] and "number", place in content.best and "best", content.tones.get(place)])
        return f'<{tag} class="{" ".join(f"fc-{kind}" for kind in kinds)}">{escape(words)}</{tag}>'

    head = "".join(cell("th", words, -1, c) for c, words in enumerate(content.header))
    body = "".join(
        f"<tr>{''.join(cell('td', words, r, c) for c, words in enumerate(row))}</tr>"
        for r, row in enumerate(content.rows)
    )
    spans = "".join(f'<th colspan="{span}" class="fc-group">{escape(name)}</th>' for name, span in content.spans())
    rows = f"<thead>{f'<tr>{spans}</tr>' if spans else ''}<tr>{head}</tr></thead><tbody>{body}</tbody>"
    return f'<div class="fc-scroll"><table class="fc-table">{rows}</table></div>'


def faces(captioned: Iterable[tuple[np.ndarray, str]], side: int = 84) -> str:
    """Pictures in grey levels (or RGB) with their captions, `side` pixels wide."""
    figures = []
    for image, caption in captioned:
        png = io.BytesIO()
        Image.fromarray(np.rint(image).clip(0, 255).astype(np.uint8)).save(png, "PNG", compress_level=1)
        source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        words = escape(caption).replace("_", "_<wbr>")  # a name breaks between its parts
        figures.append(f'<figure><img src="{source}" alt="A face"><figcaption>{words}</figcaption></figure>')
    return f'<div class="fc-faces" style="--side:{side}px">{"".join(figures)}</div>'


def painted(picture: Picture) -> np.ndarray:
    """Its pixels, in red as far as they are not trusted."""
    if picture.trust is None:
        return picture.pixels
    doubt = 0.7 * (1 - picture.trust[..., None])
    return picture.pixels[..., None] * (1 - doubt) + doubt * DOUBT_COLOUR
