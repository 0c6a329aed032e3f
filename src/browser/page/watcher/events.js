// Notes what a page listens for, and what it does that a verb should know of.

wrap(Element.prototype, 'attachShadow', (original, host, given) => {
  (host.ownerDocument.defaultView ?? window).dispatchEvent(new Event('harnery-shadow-root'));
  return apply(original, host, given);
});

// Which elements listen for clicks, keys and input, and whether any listens for an edit that is
// about to be made, for our other script to ask about.
const KINDS = { __proto__: null, click: 'click', mousedown: 'click', keydown: 'key', keypress: 'key', keyup: 'key', input: 'input' };
const listeners = { __proto__: null, click: new WeakSet(), key: new WeakSet(), input: new WeakSet() };
let hearsEdits = false;
function listens(path, kind) {
  if (kind === 'edit') return hearsEdits || path.some(target => target.onbeforeinput);
  return Object.keys(KINDS).some(type => KINDS[type] === kind && path[0][`on${type}`]) || listeners[kind]?.has(path[0]);
}
addEventListener('harnery-listens', question => listens(question.composedPath(), question.detail) && question.preventDefault(), true);

function notePaste(event, text) {
  const [field] = event.composedPath();
  ledger.seen().pasted = { field, text, before: field.value };
}
addEventListener('beforeinput', event => notePaste(event, event.data ?? ''), true);
addEventListener('harnery-paste', event => notePaste(event, event.detail), true);

wrap(EventTarget.prototype, 'addEventListener', (original, target, given) => {
  hearsEdits ||= given[0] === 'beforeinput' || given[0] === 'textInput';
  if (target && typeof given[0] === 'string') listeners[KINDS[given[0]]]?.add(target);
  return apply(original, target, given);
});

window.navigation?.addEventListener('navigate', event => (ledger.seen().downloads ||= event.downloadRequest !== null));

const setsCookies = (original, self, given) => ((ledger.seen().setsCookies = true), apply(original, self, given));
const cookie = Object.getOwnPropertyDescriptor(Document.prototype, 'cookie');
wrap(cookie, 'set', setsCookies);
Object.defineProperty(Document.prototype, 'cookie', cookie);
for (const name of ['set', 'delete']) wrap(window.CookieStore?.prototype, name, setsCookies);

const thrown = error => ledger.note(`the page threw ${String(error).split('\n')[0]}`);
addEventListener('error', event => event.isTrusted && event.message && thrown(event.message.replace(/^Uncaught /, '')));
addEventListener('unhandledrejection', ({ reason }) => {
  if (reason?.name !== 'AbortError') thrown(reason instanceof Error || typeof reason === 'string' ? reason : 'a rejected promise');
});
addEventListener('invalid', ({ target }) => (ledger.noteInvalid(target), target.form && ledger.seen().submitted.add(target.form)), true);
addEventListener('submit', ({ target }) => ledger.seen().submitted.add(target), true);
addEventListener('harnery-begin', () => ledger.begin());
addEventListener('pagehide', () => ledger.forget(window));
