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

function inSight(node) {
  return new Promise((arrive) => {
    new IntersectionObserver((changes) => changes.some((change) => change.isIntersecting) && arrive()).observe(node);
  });
}

// The tables can be read at once. Charts follow, then the replies, unless the reader gets to those first.
addEventListener("load", async () => {
  followScrolling();
  const replies = document.getElementById("replies");
  const charts = drawCharts();
  await Promise.all([charts, replies && Promise.race([Promise.allSettled([charts]), inSight(replies)]).then(startBrowser)]);
  document.documentElement.dataset.ready = performance.now();
});
