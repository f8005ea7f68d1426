"use strict";

// Every formula is drawn at once, so that the page is whole when it is printed.
addEventListener("load", async () => {
  signWideTables();
  await startTypesetter();
  for (const node of document.querySelectorAll(".prose")) {
    const text = node.textContent.trim();
    const isBare = node.matches(".bare") || (node.matches(".written") && isBareFormula(text));
    const draw = isBare ? typesetAnswer : node.matches(".quoting") ? typesetQuoting : typeset;
    node.replaceChildren(...draw(text));
  }
  while (waitingFormulas.length) drawWaiting();
  document.documentElement.dataset.ready = performance.now();
});
