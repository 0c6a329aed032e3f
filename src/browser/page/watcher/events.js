// Notes what a page listens for, and what it does that a verb should know of.

wrap(Element.prototype, 'attachShadow', (original, host, given) => {
  (host.ownerDocument.defaultView ?? window).dispatchEvent(new Event('harnery-shadow-root'));
  const root = apply(original, host, given);
  addScope(root);
  return root;
});

// Who listens for each kind of event, and whether anyone listens for an edit that is about to be made.
const KINDS = {
  __proto__: null,
  click: 'click', mousedown: 'click',
  keydown: 'key', keypress: 'key', keyup: 'key',
  input: 'input',
  animationend: 'end', transitionend: 'end',
  message: 'message',
};
const listeners = Object.fromEntries(Object.values(KINDS).map(kind => [kind, new WeakSet()]));
const listens = (target, kind) => listeners[kind].has(target) || Object.keys(KINDS).some(type => KINDS[type] === kind && target[`on${type}`]);
let hearsEdits = false;
// The events that are dispatched only as a picture is drawn.
const WITH_A_PICTURE = /^(scroll|fullscreen|animationstart|transitionrun|transitionstart|contentvisibility)/;

wrap(EventTarget.prototype, 'addEventListener', (original, target, given) => {
  const [type] = given;
  hearsEdits ||= type === 'beforeinput' || type === 'textInput';
  if (typeof type === 'string') {
    ledger.hearsOfPictures ||= WITH_A_PICTURE.test(type);
    listeners[KINDS[type]]?.add(target ?? window);
  }
  return apply(original, target, given);
});

// Our other script asks this.
onWindow('harnery-listens', question => {
  const [kind, path] = [question.detail, question.composedPath()];
  if (kind === 'edit' ? hearsEdits || path.some(target => target.onbeforeinput) : listens(path[0], kind)) question.preventDefault();
}, true);

window.navigation?.addEventListener('navigate', event => (ledger.seen().downloads ||= event.downloadRequest !== null));

const setsCookies = (original, self, given) => ((ledger.seen().setsCookies = true), apply(original, self, given));
const cookie = Object.getOwnPropertyDescriptor(Document.prototype, 'cookie');
wrap(cookie, 'set', setsCookies);
Object.defineProperty(Document.prototype, 'cookie', cookie);
for (const name of ['set', 'delete']) wrap(window.CookieStore?.prototype, name, setsCookies);

onWindow('harnery-begin', () => ledger.begin());
onWindow('pagehide', () => ledger.forget(window));
