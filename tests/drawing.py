"""Reading what a figure shows."""

import io


def drawn(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return figure
