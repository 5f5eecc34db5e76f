"""The report on A4 paper, laid out by Qt."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrame,
)

from klgui.core.progress import Progress
from klgui.data.labelling import Labelling
from klgui.evaluation.finished import FinishedRun
from klgui.storage.atomic import replacing
from klgui.storage.report.page import report_html

_DOTS_PER_INCH = 110  # of the layout, so that the template's pixels come out as print sizes
_FOOTER = 24
_LEAD = 120  # the height of a heading with a few lines under it
_PICTURE = "\ufffc"  # in the text of a paragraph


def write_pdf(
    path: Path,
    runs: Sequence[FinishedRun],
    progress: Progress,
    labelling: Labelling,
    plan: Mapping[str, Any],
    chosen: FinishedRun,
) -> None:
    """It needs no widget, so it can run in a worker."""
    document, names = QTextDocument(), list[str]()

    def picture(png: bytes) -> str:
        names.append(f"picture-{len(names)}")
        image = QImage.fromData(png).convertToFormat(QImage.Format.Format_RGB32)
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(names[-1]), image)
        return names[-1]

    document.setHtml(report_html(runs, progress.part(0, 0.8), picture, labelling, plan, chosen))
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(f"{runs[-1].dataset.name}: klgui report")
    writer.setResolution(_DOTS_PER_INCH)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(18, 16, 18, 12), QPageLayout.Unit.Millimeter)
    width, height = writer.width(), writer.height() - _FOOTER
    document.setPageSize(QSizeF(width, height))
    _keep_together(document, height)
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for page in progress.part(0.8, 1).each(range(document.pageCount())):
            if page:
                writer.newPage()
            painter.save()
            painter.translate(QPointF(0, -page * height))
            document.drawContents(painter, QRectF(0, page * height, width, height))
            painter.restore()
            painter.setPen(QColor("#636e86"))
            corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
            number = f"{page + 1} of {document.pageCount()}"
            painter.drawText(QRectF(0, height, width, _FOOTER), corner, number)
    with replacing(path) as file:
        file.write(buffer.data().data())


def _keep_together(document: QTextDocument, height: int) -> None:
    """Start a page rather than split a table or leave a heading behind, which Qt would do."""
    layout, parts = document.documentLayout(), document.rootFrame().begin()
    heading: QTextBlock | None = None  # the first that still waits for its table or picture
    while not parts.atEnd():
        frame, block = parts.currentFrame(), parts.currentBlock()
        parts += 1
        box = layout.frameBoundingRect(frame) if frame else layout.blockBoundingRect(block)
        is_heading = not frame and block.blockFormat().headingLevel() > 0
        if is_heading and (not heading or box.top() - layout.blockBoundingRect(heading).top() > _LEAD):
            heading = block
        if frame or is_heading or _PICTURE in block.text():
            top = layout.blockBoundingRect(heading).top() if heading else box.top()
            bottom = box.bottom() + _LEAD / 2 * is_heading
            if top // height != bottom // height and (bottom - top < height or not frame):
                _break_before(heading or frame or block)
            heading = heading if is_heading else None


def _break_before(part: QTextBlock | QTextFrame) -> None:
    if isinstance(part, QTextFrame):
        table = part.frameFormat()
        table.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
        part.setFrameFormat(table)
    else:
        paragraph = part.blockFormat()
        paragraph.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
        QTextCursor(part).setBlockFormat(paragraph)
