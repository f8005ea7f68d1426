"use strict";

const once = (make) => {
  let made;
  return () => (made ??= make());
};

function startRunPages() {
  const typesetter = once(() => loadScript("mathjax.js").then(startTypesetter));
  const vega = once(() => loadScript("vega.js"));
  const browser = once(() => startBrowser(serverStore));
  // The panels that are behind the warehouse.
  const stale = new Set(["results"]);
  const outdate = () => stale.add("results").add("replies").add("review");
  const review = once(() => startReview(outdate));
  const panelNow = () => {
    const { place } = readAddress();
    if (place === "audit") return "review";
    return ["replies", "review"].includes(place) ? place : place ? "results" : "replies";
  };

  async function showResults() {
    const panel = byId("results");
    if (!panel.children.length) panel.append(element("p", "lead waiting", "Working out the figures…"));
    const [{ html, specs, sections }] = await Promise.all([ask("results"), vega()]);
    const opened = [...panel.querySelectorAll("details[open]")].map((details) => details.dataset.table);
    const [isFirst, top] = [Boolean(panel.querySelector(".waiting")), scrollY];
    // This is the server's template, which has escaped every user's and model's text.
    panel.innerHTML = html;
    for (const details of panel.querySelectorAll("details")) details.open = opened.includes(details.dataset.table);
    byId("sections").replaceChildren(...sections.map(([name, title]) => Object.assign(element("a", "", title), { href: `#${name}` })));
    signWideTables();
    if (!isFirst) scrollTo(0, top);
    else if (readAddress().place !== "results") byId(readAddress().place)?.scrollIntoView();
    await drawCharts(specs);
  }

  const offerNewer = () => (byId("newer").hidden = panelNow() === "review" || !stale.has(panelNow()));

  async function refresh() {
    const panel = panelNow();
    if (!stale.delete(panel)) return;
    try {
      await { results: showResults, replies: async () => (await browser()).reload(), review: () => review().extend() }[panel]();
    } catch (error) {
      stale.add(panel);
      throw error;
    } finally {
      offerNewer();
    }
  }

  // A reply that is being read stays until the reader asks for more.
  const refreshUnlessRead = () => (panelNow() !== "replies" || !byId("problems").children.length) && refresh();

  let lastPanel;
  async function follow() {
    const panel = panelNow();
    const hasMoved = panel !== lastPanel;
    lastPanel = panel;
    showTrouble(null);
    for (const name of ["replies", "review", "results"]) {
      byId(name).hidden = name !== panel;
      setCurrent(document.querySelector(`nav a[href^='#${name}']`), name === panel && !isAudit());
    }
    setCurrent(document.querySelector("nav a[href='#audit']"), isAudit());
    byId("sections").hidden = panel !== "results";
    byId("newer").hidden = true;
    if (hasMoved) scrollTo(0, 0);
    if (hasMoved && panel === "results" && readAddress().place !== "results") byId(readAddress().place)?.scrollIntoView();
    // The first replies are shown before the typesetter, which takes longer than they do, is started.
    if (panel !== "results") await (panel === "review" ? review().follow() : browser()).finally(typesetter);
    await (hasMoved ? refresh() : offerNewer());
  }

  const states = new Map();
  const showChanged = runWatcher((run, figures) => states.get(run.id).lastChild.replaceWith(runState(run, figures)));
  let last;
  async function describe() {
    const { runs } = await ask("runs");
    byId("title").textContent = runs.map((run) => run.name ?? run.id).join(", ");
    document.title = `${byId("title").textContent} · mathmark`;
    for (const run of runs.filter(({ id }) => !states.has(id))) {
      states.set(run.id, element("div", "", runs.length > 1 && element("strong", "", run.name ?? run.id), runState(run)));
      byId("newer").before(states.get(run.id));
    }
    last ??= runs;
    return runs;
  }

  async function look() {
    const runs = await describe();
    const differ = (key) => runs.some((run, place) => run[key] !== last[place][key]);
    const [hasChanged, hasTurned] = [differ("stamp"), differ("status")];
    const isLive = hasTurned || runs.some((run) => run.status === "running");
    last = runs;
    if (hasChanged || hasTurned) {
      outdate();
      offerNewer();
    }
    if (hasTurned) refreshUnlessRead();
    // Each review changes the figures, and working them out again would slow the next reply.
    if (panelNow() !== "review" || isLive || !hasChanged) await showChanged(runs);
  }

  byId("subtitle").append(Object.assign(button("link", refresh, "The run has changed: show it as it is now"), { id: "newer", hidden: true }));
  byId("places").hidden = false;
  followScrolling("#sections a");
  addEventListener("hashchange", follow);
  // Progress has its own pace, so that a panel that is slow to work out does not hold it back.
  Promise.all([follow(), describe()]).finally(() => [look, refreshUnlessRead].forEach(keepLooking));
}

setCurrent(byId("all-runs"), !openRuns.length);
if (openRuns.length) startRunPages();
else startRunList();
