"use strict";

async function drawCharts(specs) {
  for (const holder of document.querySelectorAll(".chart")) {
    // `ast` makes Vega interpret its expressions, since the page's policy forbids eval.
    const options = { mode: "vega-lite", renderer: "svg", actions: false, ast: true };
    const spec = specs[holder.dataset.figure];
    await new Promise((resume) => setTimeout(resume));
    const { view } = await vegaEmbed(holder, spec, options);
    holder.style.minHeight = "";
    holder.classList.toggle("clickable", Boolean(spec.data?.values?.[0]?.filters));
    for (const cell of holder.matches(".clickable") ? holder.querySelectorAll(".mark-rect.role-mark > path") : []) {
      const { row, column, tip, filters } = cell.__data__.datum;
      Object.assign(cell, { tabIndex: 0, role: "link", ariaRoleDescription: null, ariaLabel: `${row}, ${column}: ${tip}` });
      cell.addEventListener("keydown", ({ key }) => key === "Enter" && visit(addressOf("replies", filters)));
    }
    view.addEventListener("click", (_, item) => {
      if (item?.datum?.filters) visit(addressOf("replies", item.datum.filters));
    });
  }
}
