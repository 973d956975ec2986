"""The works that a report's methods cite."""

# Those that several parts cite. A part gives any other in full, where it cites it.
SHARED = {
    "Nichols and Holmes 2002": (
        "Nichols TE, Holmes AP (2002). Nonparametric permutation tests for functional "
        "neuroimaging: a primer with examples. Hum Brain Mapp 15:1–25."
    ),
}


class Bibliography(set[str]):
    def cite(self, short: str, full: str = "") -> str:
        self.add(full or SHARED[short])
        return short
