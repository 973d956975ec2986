// A click on a column's name sorts the rows that are shown. Empty cells stay last.
const words = new Intl.Collator("en", { numeric: true });
for (const heading of document.querySelectorAll(".scroll th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  button.addEventListener("click", () => {
    const [header, ...rows] = heading.closest("table").rows;
    const direction = heading.ariaSort === "ascending" ? -1 : 1;
    const text = (row) => row.cells[heading.cellIndex].textContent;
    const value = (row) => {
      const number = Number(text(row).replace("−", "-").replace(/[,<>]/g, ""));
      return /[<>]/.test(text(row)) ? number / 2 : number;
    };
    const compare = heading.classList.contains("number")
      ? (a, b) => value(a) - value(b)
      : (a, b) => words.compare(text(a), text(b));
    rows.sort((a, b) => !text(a) - !text(b) || direction * compare(a, b));
    for (const other of header.cells) other.ariaSort = null;
    heading.ariaSort = direction > 0 ? "ascending" : "descending";
    header.parentNode.replaceChildren(header, ...rows);
  });
}
