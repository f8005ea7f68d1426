"""The formats that tables and figures are exported in, with their suffixes."""

TABLE_FORMATS = {"csv": ".csv", "markdown": ".md", "latex": ".tex"}
FIGURE_FORMATS = {"svg": ".svg", "png": ".png", "pdf": ".pdf"}
SUFFIXES = TABLE_FORMATS | FIGURE_FORMATS
