"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  // `append` makes strings into text nodes, so a reply never becomes markup.
  for (const child of children) if (child || child === 0) node.append(child);
  return node;
}

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

const folded = (title, ...content) => element("details", "", element("summary", "", title), ...content);

function setCurrent(node, isCurrent) {
  if (isCurrent) node.setAttribute("aria-current", "true");
  else node.removeAttribute("aria-current");
}

// The address ends in `#place?name=value&…`.
function readAddress(hash = location.hash) {
  const [, place, query] = hash.match(/^#?([^?]*)\??(.*)$/);
  return { place, state: new URLSearchParams(query) };
}

function addressOf(place, state) {
  const query = String(new URLSearchParams(state));
  return `#${place}${query && "?"}${query}`;
}

// Even to the present address, since the reader may have scrolled away from it.
function visit(hash) {
  if (hash === location.hash) dispatchEvent(new Event("hashchange"));
  else location.hash = hash;
}

// Whether a key is the page's to act on, and not the browser's or a field's.
function isShortcut(event) {
  const typing = event.target.matches("select, textarea, input:not([type=checkbox])");
  return !(typing || event.ctrlKey || event.metaKey || event.altKey);
}

function followScrolling(links) {
  const mark = () => {
    const sections = [...document.querySelectorAll("main section")].filter((section) => section.offsetParent);
    const current = sections.findLast((section) => section.getBoundingClientRect().top < 120) ?? sections[0];
    for (const link of document.querySelectorAll(links)) setCurrent(link, link.hash.split("?")[0] === `#${current?.id}`);
  };
  addEventListener("scroll", mark, { passive: true });
  mark();
}

// A table that is wider than the page says so.
function signWideTables() {
  const observer = new ResizeObserver((changes) => {
    for (const { target } of changes) target.previousElementSibling.hidden = target.scrollWidth <= target.clientWidth + 1;
  });
  for (const holder of document.querySelectorAll(".scroll")) observer.observe(holder);
}

addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details[data-table]:not([open])");
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
