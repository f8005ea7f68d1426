"use strict";

async function drawCharts() {
  const specs = JSON.parse(document.getElementById("figure-data").textContent);
  for (const holder of document.querySelectorAll(".chart")) {
    // `ast` makes Vega interpret its expressions, since the page's policy forbids eval.
    const options = { mode: "vega-lite", renderer: "svg", actions: false, ast: true };
    await new Promise((resume) => setTimeout(resume));
    await vegaEmbed(holder, specs[holder.dataset.figure], options);
    holder.style.minHeight = "";
  }
}
