"""Give pandoc's Word file the look of a hand-in: A4, 宋体 小四, three-line tables, page numbers."""

from io import BytesIO
from pathlib import Path
from typing import Any

import docx
from docx.enum.table import WD_TABLE_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH as Align
from docx.opc.exceptions import PackageNotFoundError
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor

# Size in points, bold, alignment, and the space before and after.
_STYLES: dict[str, tuple[float, bool, Align | None, float, float]] = {
    "Normal": (12, False, None, 0, 0),
    "Body Text": (12, False, Align.JUSTIFY, 0, 4),
    "First Paragraph": (12, False, Align.JUSTIFY, 0, 4),
    "Equation": (12, False, Align.CENTER, 2, 4),
    "Compact": (10.5, False, None, 1, 1),
    "Title": (20, True, Align.CENTER, 12, 14),
    "Cover": (12, False, Align.CENTER, 2, 8),
    "Heading 1": (15, True, None, 16, 8),
    "Heading 2": (13, True, None, 12, 6),
    "Heading 3": (12, True, None, 10, 4),
    "Table Caption": (10.5, True, Align.CENTER, 10, 4),
    "Image Caption": (10.5, True, Align.CENTER, 2, 10),
    "Captioned Figure": (12, False, Align.CENTER, 12, 0),
    "Table Note": (9, False, Align.CENTER, 3, 8),
    "Own Words": (12, False, Align.LEFT, 6, 12),
    "Source Code": (8, False, Align.LEFT, 2, 8),
}
_LONG_TABLE = 14


def _xml(tag: str, inside: str = "", attributes: str = "") -> Any:
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{inside}</w:{tag}>")


def _borders(tag: str, sides: str, size: int, space: int = 0) -> Any:
    line = f'w:val="single" w:sz="{size}" w:space="{space}" w:color="000000"'
    return _xml(tag, "".join(f"<w:{side} {line}/>" for side in sides.split()))


def _set_fonts(style: Any, western: str, chinese: str) -> None:
    fonts = style.element.get_or_add_rPr().get_or_add_rFonts()
    fonts.attrib.clear()  # Theme fonts would win over these.
    for script, name in {"ascii": western, "hAnsi": western, "eastAsia": chinese}.items():
        fonts.set(qn(f"w:{script}"), name)


def _style_text(styles: Any, chinese: bool) -> None:
    for style in (style for style in styles if style.name in _STYLES):
        size, bold, align, before, after = _STYLES[style.name]
        heading = style.name.startswith(("Heading", "Title"))
        western = "Consolas" if style.name == "Source Code" else "Times New Roman"
        _set_fonts(style, western, "黑体" if heading else "宋体")
        style.font.size, style.font.bold, style.font.italic = Pt(size), bold, False
        style.font.color.rgb = RGBColor(*[0x70 * (style.name == "Own Words")] * 3)
        layout, body = style.paragraph_format, style.name in ("Body Text", "First Paragraph")
        layout.alignment, layout.space_before, layout.space_after = align, Pt(before), Pt(after)
        layout.line_spacing = (1.35 if chinese else 1.2) if body else 1
        layout.first_line_indent = Pt(24 if body and chinese else 0)
        layout.keep_together = style.name == "Own Words"
        layout.keep_with_next = heading or style.name in ("Table Caption", "Captioned Figure")
    code = styles["Verbatim Char"]
    _set_fonts(code, "Consolas", "宋体")
    code.font.size = Pt(_STYLES["Source Code"][0])


def _style_table(table: Any) -> None:
    table.alignment = WD_TABLE_ALIGNMENT.CENTER
    properties = table._tbl.tblPr
    later = ("w:shd", "w:tblLayout", "w:tblCellMar", "w:tblLook", "w:tblCaption")
    properties.insert_element_before(_borders("tblBorders", "top bottom", 12), *later)
    rows = list(table.rows)
    for cell in rows[0].cells:
        cell._tc.get_or_add_tcPr().append(_borders("tcBorders", "bottom", 6))
    # A short table stays on one page; a long one leaves no row or two by itself.
    for row in rows[:-1] if len(rows) <= _LONG_TABLE else [*rows[:3], *rows[-3:-1]]:
        for paragraph in row.cells[0].paragraphs:
            paragraph.paragraph_format.keep_with_next = True


def _declare_current_word(settings: Any) -> None:
    """Without this setting, Word opens the file in compatibility mode."""
    for old in settings.findall(qn("w:compat")):
        settings.remove(old)
    mode = 'w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"'
    later = ("w:docVars", "w:rsids", "m:mathPr", "w:themeFontLang", "w:clrSchemeMapping")
    settings.insert_element_before(_xml("compat", f"<w:compatSetting {mode}/>"), *later)


def was_edited(path: Path) -> bool:
    """Whether a Word file was saved again after it was made."""
    try:
        properties = docx.Document(str(path)).core_properties
    except (PackageNotFoundError, KeyError, ValueError):
        return False
    return properties.modified != properties.created


def restyle(content: bytes, chinese: bool) -> bytes:
    """The same Word file with the report's styles and page set-up."""
    document = docx.Document(BytesIO(content))
    _declare_current_word(document.settings.element)
    _style_text(document.styles, chinese)
    for table in document.tables:
        _style_table(table)
    for paragraph in document.paragraphs:
        before, after = paragraph._p.getprevious(), paragraph._p.getnext()
        if paragraph._p.style in ("BodyText", "FirstParagraph"):
            if before is not None and before.tag == qn("w:tbl"):
                paragraph.paragraph_format.space_before = Pt(10)
            if getattr(after, "style", None) == "Equation":
                paragraph.paragraph_format.keep_with_next = True
        if paragraph._p.style == "OwnWords":
            paragraph._p.get_or_add_pPr().append(_borders("pBdr", "top left bottom right", 4, 6))
            paragraph.add_run("\n" * 5)
        elif paragraph._p.pPr is not None and paragraph._p.pPr.numPr is not None:
            paragraph.paragraph_format.line_spacing = 1.35 if chinese else 1.2
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.5)
    page.header_distance, page.footer_distance, page.gutter = Cm(1.5), Cm(1.5), Cm(0)
    footer = page.footer.paragraphs[0]
    footer.alignment = Align.CENTER
    footer._p.append(_xml("fldSimple", "<w:r><w:t>1</w:t></w:r>", 'w:instr=" PAGE "'))
    result = BytesIO()
    document.save(result)
    return result.getvalue()
