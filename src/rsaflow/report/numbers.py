"""Numbers as the report prints them."""


def cell_text(value: float) -> str:
    """Whole numbers in full, others to four significant digits, and none with an exponent."""
    if float(value).is_integer():
        return f"{int(value):,}".replace("-", "−")
    if abs(value) < 1e-4:
        return "< 0.0001" if value > 0 else "> −0.0001"
    return (
        f"{value:.4g}".replace("-", "−")
        if 0.01 <= abs(value) < 1e4
        else f"{value:.4f}".replace("-", "−")
    )
