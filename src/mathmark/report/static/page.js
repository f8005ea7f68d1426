"use strict";

function followScrolling() {
  const sections = [...document.querySelectorAll("main > section")];
  const mark = () => {
    const current = sections.findLast((section) => section.getBoundingClientRect().top < 120) ?? sections[0];
    for (const link of document.querySelectorAll("nav a")) setCurrent(link, link.hash === `#${current.id}`);
  };
  addEventListener("scroll", mark, { passive: true });
  mark();
}

function setCurrent(node, isCurrent) {
  if (isCurrent) node.setAttribute("aria-current", "true");
  else node.removeAttribute("aria-current");
}

followScrolling();
Promise.all([drawCharts(), document.getElementById("replies") && startBrowser()]).then(() => {
  document.documentElement.dataset.ready = performance.now();
});
