"use strict";

// Only packages that draw are loaded: none that links, styles, fetches, or defines macros for later replies.
window.MathJax = {
  startup: { typeset: false },
  options: { enableMenu: false, renderActions: { assistiveMml: [] } },
  svg: { fontCache: "global" },
  tex: {
    packages: ["base", "ams", "boldsymbol", "cancel", "configmacros", "gensymb", "textcomp", "textmacros"],
    macros: {
      bold: ["\\mathbf{#1}", 1],
      label: ["", 1],
      ref: ["\\text{#1}", 1],
      eqref: ["\\text{(#1)}", 1],
      emph: ["\\textit{#1}", 1],
      overarc: ["\\overset{\\frown}{#1}", 1],
    },
    formatError: (_, error) => {
      throw error;
    },
  },
};

const LONGEST_FORMULA = 3000;
// A formula shrinks this far to fit, and then scrolls.
const SMALLEST_SCALE = 0.8;
// What is left in those packages that could set an attribute or define a macro.
const REFUSED = /\\(mmlToken|DeclareMathOperator)/;
const drawnFormulas = new Map();
const BRACED = String.raw`\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}`;
const MARKUP = new RegExp(
  [
    String.raw`(?<code>\[asy\][^]*?\[\/asy\]|\x60{3}[^]*?\x60{3})`,
    String.raw`(?<dollar>\\\$)`,
    String.raw`\$\$(?<display>[^]+?)\$\$`,
    String.raw`\\\[(?<bracketed>[^]+?)\\\]`,
    String.raw`(?<environment>\\begin\{(?<name>[a-zA-Z]+\*?)\}[^]*?\\end\{\k<name>\})`,
    String.raw`\\\((?<inline>[^]+?)\\\)`,
    // A dollar before a digit closes nothing, and is a price if only words lead from it to the next one.
    String.raw`\$(?!\d[^$\\^=]*\s\$)(?<dollars>(?:\\[^]|[^$\\\n]|\n(?!\n))+)\$(?!\d)`,
    String.raw`(?<boxed>\\boxed${BRACED})`,
    String.raw`(?<=^|\n)#{1,6} (?<heading>[^\n$\\]+)(?=\n|$)`,
    String.raw`\*\*(?<bold>[^*\n]+)\*\*`,
  ].join("|"),
  "g",
);

// Its body follows an optional position, a width if it is starred or `tabularx`, and the columns.
const TABULAR = new RegExp(String.raw`^\s*\\begin\{tabular(?:[*x]\}\s*${BRACED}|\})\s*(?:\[\w\]\s*)?${BRACED}([^]*)\\end\{tabular[*x]?\}\s*$`);
const TABLE_RULES = /\\(?:hline|centering|(?:top|mid|bottom)rule)\b|\\c(?:line|midrule)(?:\(\w+\))?\{[^}]*\}/g;
// What ends a row or a cell, and what may hold those signs without ending anything.
const TABLE_TOKENS = new RegExp(String.raw`(?<row>\\\\(?:\[-?[\d.]+[a-z]{2}\])?)|(?<cell>&)|\\begin\{(?<name>\w+\*?)\}[^]*?\\end\{\k<name>\}|\\[^]|${BRACED}`, "g");
const SPANNING = new RegExp(String.raw`^\\multicolumn\{(\d{1,2})\}${BRACED}\s*\{([^]*)\}$`);

const TYPESETTING_SLICE_MS = 40;
const MOST_FORMULAS_KEPT = 5000;
let waitingFormulas = [];
let typesetterIsReady = false;

// What is wider than its place scrolls, and says so.
const widths = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    if (!target.isConnected) widths.unobserve(target);
    const isWide = target.scrollWidth > target.clientWidth + 2;
    // The sign changes the height, which an observer may not do to what it observes.
    if (isWide !== target.matches(".wide")) requestAnimationFrame(() => target.classList.toggle("wide", isWide));
  }
});

// Call this once MathJax's script has run. Until then, formulas show as they were written.
async function startTypesetter() {
  await MathJax.startup.promise;
  MathJax.startup.document.updateDocument();
  typesetterIsReady = true;
  drawWaiting();
}

// A formula that does not typeset stays as it was written.
function formula(tex, display, written) {
  const node = element("span", "maths", written);
  if (waitingFormulas.push({ node, tex, display }) === 1) queueMicrotask(drawWaiting);
  return node;
}

// In slices, so that a reply with thousands of formulas can be read while they are drawn.
function drawWaiting() {
  if (!typesetterIsReady) return;
  if (drawnFormulas.size > MOST_FORMULAS_KEPT) drawnFormulas.clear();
  // The list of problems waits for the one that is being read.
  const isListed = ({ node }) => node.parentNode?.className === "snippet";
  waitingFormulas.sort((a, b) => isListed(a) - isListed(b));
  const until = performance.now() + TYPESETTING_SLICE_MS;
  let done = 0;
  while (done < waitingFormulas.length && performance.now() < until) {
    const { node, tex, display } = waitingFormulas[done++];
    if (!node.isConnected) continue;
    const key = `${display} ${tex}`;
    if (!drawnFormulas.has(key)) drawnFormulas.set(key, drawFormula(tex, display));
    if (!drawnFormulas.get(key)) continue;
    node.replaceChildren(drawnFormulas.get(key).cloneNode(true));
    node.classList.toggle("display", display);
    node.setAttribute("role", "math");
    node.setAttribute("aria-label", tex);
    if (!isListed({ node })) widths.observe(node);
  }
  waitingFormulas = waitingFormulas.slice(done);
  if (waitingFormulas.length) setTimeout(drawWaiting);
}

function drawFormula(tex, display) {
  if (tex.length > LONGEST_FORMULA || REFUSED.test(tex)) return null;
  try {
    MathJax.texReset();
    const drawn = MathJax.tex2svg(tex, { display });
    const picture = drawn.querySelector("svg");
    picture.style.minWidth ||= `calc(${picture.getAttribute("width")} * ${SMALLEST_SCALE})`;
    return drawn;
  } catch {
    return null;
  }
}

// Text with its maths typeset. Whatever overlaps a [start, end] of `marks` is highlighted.
function typeset(text, { marks = [], compact = false } = {}) {
  const nodes = [];
  let done = 0;
  let afterBlock = false;
  const addText = (end, beforeBlock) => {
    const between = text.slice(done, end);
    const start = afterBlock ? end - between.trimStart().length : done;
    nodes.push(...highlighted(text, start, beforeBlock ? done + between.trimEnd().length : end, marks));
  };
  for (const match of text.matchAll(MARKUP)) {
    const { code, dollar, display, bracketed, environment, inline, dollars, boxed, heading, bold } = match.groups;
    const block = display ?? bracketed ?? environment;
    const end = match.index + match[0].length;
    const isBlock = Boolean(block || code) && !compact;
    addText(match.index, isBlock);
    let node;
    if (code) node = compact ? " … " : sourceBlock(code);
    else if (dollar) node = "$";
    else if (heading || bold) node = element("strong", "", ...typeset(heading ?? bold, { compact }));
    else if (block?.includes("\\begin{tabular")) node = compact ? " … " : tableBlock(block);
    else node = formula(block ?? inline ?? dollars ?? boxed, isBlock, match[0]);
    if (marks.some(([from, to]) => from < end && match.index < to)) {
      if (node.classList?.contains("maths")) node.classList.add("false");
      else node = element("mark", "", node);
    }
    nodes.push(...(block && compact ? [" ", node, " "] : [node]));
    [done, afterBlock] = [end, isBlock];
  }
  addText(text.length, false);
  return nodes;
}

// The first place from this one on at which the text can be cut without splitting a formula.
function pastMarkup(text, place) {
  for (const match of text.matchAll(MARKUP)) {
    if (match.index >= place) break;
    place = Math.max(place, match.index + match[0].length);
  }
  return place;
}

// A `tabular`, or a `center` or `table` around one. Cells are typeset like any other text.
function tableBlock(block) {
  const [, , inside] = block.match(/^\s*\\begin\{(center|table\*?)\}(?:\[[!\w]+\])?([^]*)\\end\{\1\}\s*$/) ?? [];
  if (inside) return element("div", "", ...typeset(inside.replace(/\\centering\b/g, "").trim()));
  const body = block.match(TABULAR)?.[1].replace(TABLE_RULES, "").concat("\\\\");
  if (!body) return block;
  const table = element("table", "");
  let [cells, done] = [[], 0];
  for (const token of body.matchAll(TABLE_TOKENS)) {
    if (!token.groups.row && !token.groups.cell) continue;
    cells.push(body.slice(done, token.index).trim());
    done = token.index + token[0].length;
    if (token.groups.cell) continue;
    if (cells.some(Boolean)) table.append(element("tr", "", ...cells.map(tableCell)));
    cells = [];
  }
  const holder = element("div", "tabular", table);
  widths.observe(holder);
  return holder;
}

function tableCell(written) {
  const [, colSpan = 1, text = written] = written.match(SPANNING) ?? [];
  const [, style, content = text] = text.match(new RegExp(String.raw`^(?=\\\w+${BRACED}$)\\text(bf|it|rm|)\{([^]*)\}$`)) ?? [];
  const isProse = !/[$^_]|\\[^%&#]/.test(content);
  const nodes = isProse ? [content.replaceAll("\\", "")] : typesetAnswer(content);
  return Object.assign(element("td", style === "bf" ? "strong" : "", ...nodes), { colSpan });
}

function sourceBlock(code) {
  return code.startsWith("[asy]") ? folded("Diagram source", element("div", "source", code)) : element("span", "source", code);
}

function highlighted(text, start, end, marks, className) {
  const nodes = [];
  for (const [from, to] of marks) {
    const [left, right] = [Math.max(start, from), Math.min(end, to)];
    if (left >= right) continue;
    nodes.push(text.slice(start, left), element("mark", className, text.slice(left, right)));
    start = right;
  }
  return start < end ? [...nodes, text.slice(start, end)] : nodes;
}

// Answers are usually LaTeX without its delimiters, and so are replies that are nothing but an answer.
function isBareFormula(text) {
  const hasWords = /(?<![\\a-z])[a-z]{2,}\s+[a-z]{2,}/i.test(text.replace(/\\(text|mbox)\w*\{[^}]*\}/g, ""));
  return /[\\^_]/.test(text) && !/(?<!\\)[$%]|(?<!\\)\\[([]|\n/.test(text) && !hasWords;
}

function typesetAnswer(text) {
  return isBareFormula(text) ? [formula(text, false, text)] : typeset(text, { compact: true });
}

// The grader and the checker quote answers and claims without delimiters.
function typesetQuoting(text) {
  return text.split(/(“[^“”]+”)/).flatMap((part, place) => {
    const quoted = part.slice(1, -1);
    return place % 2 && isBareFormula(quoted) ? [formula(quoted, false, part)] : typeset(part, { compact: true });
  });
}
