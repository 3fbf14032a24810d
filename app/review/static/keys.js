// Keys. Someone who types "Warren" is giving a correction, not the verdicts W and R, so a key waits for the next one.

import { byId } from "./dom.js";

const WAIT_MS = 300;
// A capital or a digit is likelier to start a value.
const LONGER_WAIT_MS = 700;
// A slow typist's second letter still takes back the verdict that the first one gave.
const SLOWEST_TYPING_MS = 1500;

const VERDICTS = { r: "right", w: "wrong", s: "same", d: "different" };
const KEYS = {
  ...VERDICTS, c: "correct", u: "undo", "?": "help",
  1: "sample", 2: "suspects", 3: "overview", 4: "table", 5: "teach", 6: "changes",
};
const ARROWS = { ArrowLeft: "previous", ArrowRight: "next" };

let actions;
let queue;
let last; // the last key: its text and time, its timer while it waits, and then the way to take its verdict back

// Where nothing can be typed, the rest of the word is ignored.
function startTyping(text, at) {
  last = queue.takesTyping() ? undefined : { at, isInWord: true };
  actions.correct(text);
}

function onLetter(key, at) {
  const action = KEYS[key.toLowerCase()];
  const before = last?.timer || at - last?.at < SLOWEST_TYPING_MS ? last : undefined;
  if (before?.isInWord) return startTyping(key, at);
  const isHurried = before?.timer || (before?.takeBack && !queue.isSeen() && action !== "undo");
  if (isHurried && key === before.key && VERDICTS[key.toLowerCase()]) return; // a bounce, or a finger ahead of the eye
  if (isHurried || (before?.takeBack && !action)) {
    clearTimeout(before.timer);
    before.takeBack?.();
    return startTyping(before.key + key, at);
  }
  if (!action) return startTyping(key, at);
  const own = (last = { key, at });
  const wasSeen = queue.isSeen();
  const act = () => {
    own.timer = undefined;
    if (!VERDICTS[key.toLowerCase()]) actions[action]();
    else own.takeBack = wasSeen ? actions[action]() : queue.tooSoon();
  };
  if (key === "c") act();
  else own.timer = setTimeout(act, /[A-Z\d]/.test(key) && queue.takesTyping() ? LONGER_WAIT_MS : WAIT_MS);
}

// A key that still waits was meant for the value that is on the screen now.
export function forgetKey() {
  clearTimeout(last?.timer);
  last = undefined;
}

export function onKey(event) {
  if (event.isComposing || byId("help").open || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches?.("input:not([type=checkbox]), #teach select, #search select")) return;
  // A held key must not judge values that nobody has seen.
  if (event.repeat && !ARROWS[event.key] && event.target.matches?.("button")) event.preventDefault();
  if (ARROWS[event.key] && queue.isOpen()) {
    event.preventDefault();
    forgetKey();
    actions[ARROWS[event.key]]();
  } else if (event.key.length === 1 && (event.key !== " " || last?.timer || last?.isInWord)) {
    event.preventDefault();
    if (!event.repeat) onLetter(event.key, event.timeStamp);
  }
}

export function listenForKeys(allActions, theQueue) {
  [actions, queue] = [allActions, theQueue];
  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", forgetKey);
}
