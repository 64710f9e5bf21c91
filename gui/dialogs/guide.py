"""Shows the guide and the pages that it links to, from the app's own files."""

from importlib.resources import files

from PySide6.QtCore import QUrl
from PySide6.QtGui import QBrush, QDesktopServices, QTextBlock, QTextCursor, QTextTable
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from descent_lab.core.basics.language import current_language, tr
from descent_lab.gui.widgets.basic import STRETCH, button, column, described, row

_WIDTH, _MARGIN = 860, 18
_FIRST_PAGES = {"en": "guide.md", "zh": "guide.zh.md"}
_PICTURE = "\ufffc"
"""Qt holds a picture as this character. The pages' pictures are of the window itself."""


class Guide(QDialog):
    """The guide stays open beside the window, so that its steps can be followed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Guide"))
        self._colours = parent.palette
        self.browser = described(QTextBrowser(openLinks=False), tr("Guide"))
        self.browser.setToolTip("")
        self.browser.document().setDocumentMargin(_MARGIN)
        self.browser.anchorClicked.connect(self._follow)
        self.browser.sourceChanged.connect(self._polish)
        back = button(tr("Back"), tr("Return to the page before."), self.browser.backward)
        back.setEnabled(False)
        self.browser.backwardAvailable.connect(back.setEnabled)
        done = button(tr("Done"), tr("Close this."), self.accept)
        done.setDefault(True)
        self.setLayout(column(self.browser, row(back, STRETCH, done, margins=(12, 0, 12, 8))))
        room = parent.screen().availableSize()
        self.resize(min(_WIDTH, room.width() - 20), room.height() - 80)
        page = files("descent_lab.docs") / _FIRST_PAGES[current_language()]
        self.browser.setSource(QUrl.fromLocalFile(str(page)))

    def _follow(self, link: QUrl) -> None:
        target = self.browser.source().resolved(link)
        if target.isLocalFile():
            self.browser.setSource(target)
        else:
            QDesktopServices.openUrl(target)

    def _polish(self, source: QUrl) -> None:
        """Space the page out, drop its pictures, and go to the heading that the link names."""
        document = self.browser.document()
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                style = frame.format()
                style.setCellPadding(4)
                style.setBottomMargin(10)
                frame.setFormat(style)
        while not (picture := document.find(_PICTURE)).isNull():
            picture.removeSelectedText()
        block = document.begin()
        while block.isValid():
            _colour_links(block, self._colours().link())
            if block.blockFormat().headingLevel():
                _space_above(block)
                if "-".join(block.text().lower().split()) == source.fragment():
                    top = document.documentLayout().blockBoundingRect(block).top()
                    self.browser.verticalScrollBar().setValue(round(top))
            block = block.next()


def _colour_links(block: QTextBlock, colour: QBrush) -> None:
    """Qt takes their colour from the program, which may be somebody else's."""
    for span in block.textFormats():
        if span.format.isAnchor():
            cursor, style = QTextCursor(block), span.format
            cursor.setPosition(block.position() + span.start)
            cursor.setPosition(cursor.position() + span.length, QTextCursor.MoveMode.KeepAnchor)
            style.setForeground(colour)
            cursor.setCharFormat(style)


def _space_above(heading: QTextBlock) -> None:
    style = heading.blockFormat()
    style.setTopMargin(16)
    QTextCursor(heading).setBlockFormat(style)


def show_guide(window: QWidget) -> None:
    guide = window.findChild(Guide) or Guide(window)
    guide.show()
    guide.raise_()
    guide.activateWindow()
