// The merged table, and searching it.

import { byId, empty, html, link, offer, pager, plural, show, table } from "./dom.js";
import { address, latestOnly, session } from "./session.js";

const TYPING_MS = 200;
const SHOWN_SITES = 3;

let asked = {}; // query, site, lacking, start, and join: the entity that another is sought for
let timer;

export const backToTable = () => address("#table", { ...asked, join: "", name: "" });

function sitesCell(sites) {
  const more = sites.length > SHOWN_SITES ? ` +${sites.length - SHOWN_SITES}` : "";
  return html("td", { class: "hint" }, sites.slice(0, SHOWN_SITES).join(", ") + more);
}

function entityRow({ id, cells, sites }) {
  const href = address("#entity", asked.join ? { id: asked.join, with: id } : { id });
  const [first, ...others] = cells;
  const element = html("tr", {},
    html("td", { dir: "auto" }, link(href, first || "(empty)")),
    others.map((text) => html("td", { dir: "auto", title: text }, text)),
    sitesCell(sites));
  element.addEventListener("click", () => getSelection().isCollapsed && (location.hash = href));
  return element;
}

const load = latestOnly(({ columns, entities, total, size }) => {
  offer(byId("lacking"), "Filled or not", columns);
  for (const option of [...byId("lacking").options].slice(1)) option.textContent = `No ${option.value}`;
  byId("lacking").value = asked.lacking ?? "";
  byId("found").textContent = plural(total, "entity", "entities");
  const nothing = session.run.runs[0].entities
    ? empty("Nothing matches", "Try fewer words, or a part of one.")
    : empty("The table is empty", "No site gave a record. The overview says why, and Teach can mend it.");
  show(byId("results"),
    entities.length ? table({ class: "data" }, [...columns, "sites"], entities.filter(({ id }) => id !== asked.join).map(entityRow)) : nothing,
    pager(Number(asked.start ?? 0), size, total, (start) => (location.hash = address("#table", { ...asked, start }))));
});

const update = () => load(address("table", { query: asked.query, site: asked.site, lacking: asked.lacking, start: asked.start }));

function onChange() {
  clearTimeout(timer);
  if (byId("search").hidden) return;
  asked = { ...asked, query: byId("query").value, site: byId("on-site").value, lacking: byId("lacking").value, start: "" };
  history.replaceState(null, "", address("#table", asked));
  update();
}

byId("query").addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(onChange, TYPING_MS);
});
for (const id of ["on-site", "lacking"]) byId(id).addEventListener("change", onChange);

export const search = {
  element: "search",
  open(values) {
    asked = values;
    offer(byId("on-site"), "All sites", session.run.sites.map((site) => site.name));
    byId("on-site").value = values.site ?? "";
    byId("query").value = values.query ?? "";
    byId("query").focus();
    byId("joining").hidden = !values.join;
    show(byId("joining"), "Choose the entity that is the same as ", html("b", {}, values.name), ". ",
      link(address("#entity", { id: values.join }), "Cancel"));
    for (const id of ["found", "results"]) show(byId(id));
    update();
  },
  update,
};
