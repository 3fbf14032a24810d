// Keys. Someone who types "Warren" is giving a correction, not the verdicts W and R, so a key waits for the next one.
// Keys in quick succession make a run, and a run is a word as soon as it has a key that is no verdict.

import { openInput, typeInForm } from "./correction.js";
import { byId } from "./dom.js";

const WAIT_MS = 300;
// A capital is likelier to start a value, and once C has opened the form, it cannot become a letter again.
const CAPITAL_WAIT_MS = 700;
const CORRECT_WAIT_MS = 450;
// A slow typist's second letter still takes back the verdict that the first one gave.
const SLOWEST_TYPING_MS = 900;

const VERDICTS = { r: "right", w: "wrong", s: "same", d: "different" };
const COMMANDS = { ...VERDICTS, c: "correct", u: "undo", "?": "help" };
const VIEWS = { 1: "sample", 2: "suspects", 3: "overview", 4: "table", 5: "teach", 6: "changes" };
const ARROWS = { ArrowLeft: "previous", ArrowRight: "next" };

let actions;
let queue;
let run; // its text, its last key's time, its timer while a key waits, and the way to take its verdict back

const isLowerCase = (key) => /\p{Ll}/u.test(key);
const isVerdict = (key) => Object.hasOwn(VERDICTS, key.toLowerCase());

// Where nothing can be typed, the rest of the word is ignored.
function startTyping(text, at) {
  clearTimeout(run?.timer);
  run = queue.takesTyping() ? undefined : { at, isInWord: true };
  actions.correct(text);
}

function wait(key, at, earlier = { text: "" }) {
  const own = (run = { text: earlier.text + key, at, takeBack: earlier.takeBack });
  const action = COMMANDS[key.toLowerCase()] ?? VIEWS[key];
  const wasSeen = queue.isSeen();
  own.act = () => {
    clearTimeout(own.timer);
    own.timer = undefined;
    if (isVerdict(key)) own.takeBack = wasSeen ? actions[action]() : queue.tooSoon();
    else {
      run = undefined;
      actions[action]();
    }
  };
  const delay = !queue.takesTyping() ? WAIT_MS : /[A-Z]/.test(key) ? CAPITAL_WAIT_MS : key === "c" ? CORRECT_WAIT_MS : WAIT_MS;
  own.timer = setTimeout(own.act, delay);
}

function onLetter(key, at) {
  const isCommand = Object.hasOwn(COMMANDS, key.toLowerCase()) || (Object.hasOwn(VIEWS, key) && !queue.takesTyping());
  const isRecent = run && (run.timer || at - run.at < SLOWEST_TYPING_MS);
  if (isRecent && run.isInWord) return startTyping(key, at);
  // After a verdict that has been given, a capital or a digit starts the correction of the next value.
  const continues = isRecent && (run.timer || (isCommand ? !queue.isSeen() : isLowerCase(key)));
  if (!continues) return isCommand ? wait(key, at) : startTyping(key, at);
  if (isVerdict(key) && [...run.text].every(isVerdict)) {
    Object.assign(run, { text: run.text + key, at }); // a bounce, or a finger ahead of the eye
    return queue.tooSoon();
  }
  if (isCommand && !run.timer) return wait(key, at, run);
  if (run.text === "c" && !isLowerCase(key)) return startTyping(key, at);
  run.takeBack?.();
  return startTyping(run.text + key, at);
}

// A key that still waits was meant for the value that is on the screen now.
export function forgetKey() {
  clearTimeout(run?.timer);
  run = undefined;
}

export function onKey(event) {
  if (event.isComposing || byId("help").open || event.ctrlKey || event.metaKey) return;
  const view = event.altKey && VIEWS[event.code.replace("Digit", "")];
  if (event.target.matches?.("input:not([type=checkbox]), #teach select, #search select") && !(view && VIEWS[event.key])) return;
  if (view) {
    event.preventDefault();
    forgetKey();
    return void actions[view]();
  }
  if (event.altKey) return;
  const isLetter = event.key.length === 1;
  // After a look at the saved page, typing goes on in the open form.
  if (openInput() && isLetter && !(event.key === " " && event.target.matches?.("button"))) {
    event.preventDefault();
    return typeInForm(event.key);
  }
  // A held key must not judge values that nobody has seen.
  if (event.repeat && !ARROWS[event.key] && event.target.matches?.("button")) event.preventDefault();
  if (ARROWS[event.key] && queue.isOpen()) {
    event.preventDefault();
    forgetKey();
    actions[ARROWS[event.key]]();
  } else if (event.key === "Enter" && run?.timer && run.text.toLowerCase() === "c") {
    event.preventDefault();
    run.act();
    openInput()?.form.requestSubmit();
  } else if (isLetter && (event.key !== " " || run?.timer || run?.isInWord)) {
    event.preventDefault();
    if (!event.repeat) onLetter(event.key, event.timeStamp);
  }
}

export function listenForKeys(allActions, theQueue) {
  [actions, queue] = [allActions, theQueue];
  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", forgetKey);
}
