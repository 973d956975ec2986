"""From BOLD runs to t maps and regions of interest."""
