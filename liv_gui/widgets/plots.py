"""pyqtgraph plots in the program's theme."""

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPen

from liv_gui.widgets import theme, zoom

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major")
MARGINS = 2, 8, 12, 2


def line_pen(colour: str | QColor, width: float = 1, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """A pen scaled for zoom and screen. pyqtgraph's widths are in device pixels, so 200% would halve them."""
    scale = zoom.factor() * QGuiApplication.primaryScreen().devicePixelRatio()
    return pg.mkPen(colour, width=width * scale, style=style)


def style_plot(plot: pg.PlotItem) -> None:
    """Give a plot's axes and legend the present theme. Call it again when the theme changes."""
    colours = theme.colours()
    for side in ("left", "bottom"):
        axis = plot.getAxis(side)
        axis.setPen(pg.mkPen(theme.mix(colours.muted, colours.surface, 0.6)))
        axis.setTextPen(pg.mkPen(colours.muted))
        axis.setStyle(tickFont=theme.zoomed_font(13), tickTextOffset=zoom.px(5))
        if axis.autoSIPrefix:  # switching it off again would fix a prefix for the present range
            axis.enableAutoSIPrefix(False)
        axis.label.setFont(theme.zoomed_font(14))
        if axis.label.isVisible():
            axis.showLabel()  # showing it again reserves space for the new font
    if plot.legend is not None:
        size = f"{zoom.px(13)}px"
        plot.legend.setLabelTextColor(colours.text)
        plot.legend.setLabelTextSize(size)
        for _, entry in plot.legend.items:
            entry.setText(entry.text, color=colours.text, size=size)


class Plot(pg.PlotWidget):
    """A plot with labelled axes that follows the theme. Its background is that of a `CardFrame`."""

    def __init__(self, x_label: str = "", y_label: str = "", **options: object) -> None:
        """`options` go to `pg.PlotWidget`: `axisItems`, for instance."""
        super().__init__(enableMenu=False, **options)
        plot = self.getPlotItem()
        plot.hideButtons()
        plot.setContentsMargins(*MARGINS)
        for side, text in (("bottom", x_label), ("left", y_label)):
            if text:
                plot.setLabel(side, text)
        self.setAccessibleName(f"Plot of {y_label} against {x_label}" if x_label and y_label else "Plot")
        self.setStyleSheet("border: none")
        self.restyle()
        theme.follow(self, self.restyle)

    def restyle(self) -> None:
        self.setBackground(theme.colours().surface)
        style_plot(self.getPlotItem())
