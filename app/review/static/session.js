// What every view shares: the run, the verdicts so far, and the way to the server.

import { byId } from "./dom.js";

export const UNREACHABLE = "The review server does not answer. Is `untemplate review` still running?";

export const session = {
  run: undefined, // changes when a run publishes
  progress: undefined, // changes with each verdict
  ownEntries: [], // undone first, before anything from another tab or another day
};

// Changes go one at a time, so verdicts and undos arrive in the order of their keys.
let requests = Promise.resolve();
export const inTurn = (work) => (requests = requests.then(work).catch(complain));

export function address(path, values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value || value === 0));
  return query.size ? `${path}?${query}` : path;
}

export async function call(path, body) {
  const isFile = body instanceof File;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  const options = body && { method: "POST", headers, body: isFile ? body : JSON.stringify(body) };
  const response = await fetch(`api/${path}`, options).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server refused the request (${response.status}).`);
}

// For reading: a function that calls the server, and hands on only the answer to its latest call.
export function latestOnly(use, fail = complain) {
  let latest;
  return (path, body) => {
    const own = (latest = call(path, body));
    return own.then((answer) => own === latest && use(answer)).catch((error) => own === latest && fail(error));
  };
}

export function complain(error) {
  byId("problem").textContent = error?.message ?? "";
  byId("problem").hidden = !error;
}

export const say = (message) => Object.assign(byId("status"), { textContent: message, title: message });

export function advance(progress) {
  session.progress = progress;
  document.dispatchEvent(new Event("logged"));
}

// Add an entry to the log of verdicts.
export async function record(path, body) {
  const answer = await call(path, body).catch((error) => Promise.reject(new Error(`Not saved. ${error.message}`)));
  if (answer.entry) session.ownEntries.push(answer.entry);
  if (answer.words) say(`Saved: ${answer.words}`);
  advance(answer);
  return answer;
}

// As `record`, in its turn. A failure shows in the banner, and rejects the promise too.
export function save(path, body) {
  complain();
  return new Promise((resolve, reject) => {
    inTurn(() => record(path, body).then(resolve, (error) => {
      reject(error);
      throw error;
    }));
  });
}

export async function undo(entry = session.ownEntries.at(-1) ?? session.progress.last) {
  if (!entry) return void say("Nothing to undo");
  const forget = () => (session.ownEntries = session.ownEntries.filter((own) => own !== entry));
  const answer = await call("undo", { entry }).catch((error) => {
    if (error.message !== UNREACHABLE) forget();
    throw error;
  });
  forget();
  say(`Undone: ${answer.words}`);
  advance(answer);
  return answer;
}
