"use strict";

function inSight(node) {
  return new Promise((arrive) => {
    new IntersectionObserver((changes) => changes.some((change) => change.isIntersecting) && arrive()).observe(node);
  });
}

// MathJax lies in the page as text until it is needed, since starting it is the slowest part of opening a report.
async function startReplies() {
  document.head.append(element("script", "", byId("typesetter").textContent));
  await startTypesetter();
  await startBrowser(embeddedStore(JSON.parse(byId("reply-data").textContent)));
}

// The tables can be read at once. Charts follow, then the replies, unless the reader gets to those first.
addEventListener("load", async () => {
  const replies = byId("replies");
  const goToReplies = () => readAddress().place === "replies" && replies?.scrollIntoView();
  addEventListener("hashchange", goToReplies);
  // A link to the present address changes no hash.
  addEventListener("click", ({ target }) => target.hash === location.hash && goToReplies());
  goToReplies();
  followScrolling("nav a");
  signWideTables();
  const charts = drawCharts(JSON.parse(byId("figure-data").textContent));
  await Promise.all([charts, replies && Promise.race([Promise.allSettled([charts]), inSight(replies)]).then(startReplies)]);
  document.documentElement.dataset.ready = performance.now();
});
