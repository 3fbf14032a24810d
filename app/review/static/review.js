// The review page: its views, its header, and keeping up with the server.

import { changes } from "./changes.js";
import { byId, count, html, interval, percent, show } from "./dom.js";
import { entity } from "./entity.js";
import { listenForKeys } from "./keys.js";
import { overview } from "./overview.js";
import { queue, queueCount } from "./queue.js";
import { UNREACHABLE, advance, call, complain, inTurn, say, session, undo } from "./session.js";
import { troubles } from "./sites.js";
import { search } from "./table.js";
import { teach } from "./teach.js";

const POLL_MS = 3000;
// Each has the id of its `element`, `open(values, name)`, and `update()` for when a verdict or a run comes in.
const VIEWS = { sample: queue, suspects: queue, overview, table: search, entity, teach, changes };

let view;

function showHeader() {
  const { run, progress } = session;
  byId("project").textContent = `${run.runs[0].entity} · run ${run.runs[0].run_id}`;
  for (const name of ["sample", "suspects"]) byId(`${name}-count`).textContent = queueCount(name);
  for (const [name, number] of Object.entries({ overview: troubles(run, progress.quality).length, changes: progress.pending + progress.held })) {
    Object.assign(byId(`${name}-count`), { textContent: count(number), hidden: !number });
  }
  const tab = view === entity ? "#table" : location.hash.split("?")[0] || "#sample";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === tab ? "page" : null;
  const [overall] = progress.quality;
  show(byId("rate"), "Error rate ",
    overall.reviewed ? [html("b", {}, percent(overall.error_rate)), ` (${interval(overall)})`] : "not measured yet");
  byId("undo").disabled = !progress.last;
}

function openView() {
  const [, asked, query] = /^#?([^?]*)\??(.*)/.exec(location.hash);
  const name = Object.hasOwn(VIEWS, asked) ? asked : "sample";
  view = VIEWS[name];
  complain();
  for (const each of Object.values(VIEWS)) byId(each.element).hidden = each !== view;
  view.open(Object.fromEntries(new URLSearchParams(query)), name);
  showHeader();
  document.querySelector("main").scrollTop = 0;
}

async function refresh() {
  const latest = await call("progress");
  if (byId("problem").textContent === UNREACHABLE) complain();
  const published = latest.stamp !== session.run?.stamp;
  if (published) {
    session.run = await call("run");
    if (view) say(`Run ${session.run.runs[0].run_id} was published. The page is up to date.`);
  }
  const isNews = (part) => String(latest[part]) !== String(session.progress[part]);
  if (published || ["logged", "held", "idle", "held_sites"].some(isNews)) advance(latest);
  if (!view) openView();
}

const ACTIONS = {
  ...queue.actions,
  ...Object.fromEntries(Object.keys(VIEWS).map((name) => [name, () => (location.hash = name)])),
  undo: () => inTurn(async () => queue.returnTo((await undo())?.items[0])),
  help: () => byId("help").showModal(),
  upload: () => byId("sheet").click(),
};

// The server has traded the link's token for a cookie. Keep it out of bookmarks and shared screens.
history.replaceState(null, "", location.pathname + location.hash);
listenForKeys(ACTIONS, queue);
for (const button of document.querySelectorAll("[data-action]")) {
  // The second click of a double click would fall on the next value.
  const mayRepeat = ["previous", "next"].includes(button.dataset.action);
  button.addEventListener("click", (event) => view && (event.detail < 2 || mayRepeat) && ACTIONS[button.dataset.action]());
}
window.addEventListener("hashchange", () => view && openView());
document.addEventListener("logged", () => {
  view?.update();
  showHeader();
});

async function poll() {
  // The message of a failed save stays, even when the server has stopped and come back.
  await inTurn(() => refresh().catch((error) => byId("problem").hidden && complain(error)));
  setTimeout(poll, POLL_MS);
}
poll();
