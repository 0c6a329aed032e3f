// The document as it is rendered, through shadow roots and slots, and finding an element in it.
// The files of this folder are joined into one function, which ends by returning its interface.

const closedRoots = new WeakMap();
const numberOf = new WeakMap();
const numbered = new Map();
// The frames that the last rendering left holes for.
let frames = [];

const shadowOf = element => element.shadowRoot ?? closedRoots.get(element);
const isFrame = element => element.localName === 'iframe' || element.localName === 'frame';
const isShown = element => element.checkVisibility({ visibilityProperty: true });
const breaksLine = (element, display) => element.localName === 'br' || !/^(inline|contents)/.test(display);
const squeezed = text => text.replace(/\s+/g, ' ').trim();

// Only the watcher, in the page's own world, knows of an element's listeners.
const listensTo = (element, kind) =>
  !element.dispatchEvent(new CustomEvent('harnery-listens', { detail: kind, cancelable: true, composed: true }));

// Tells the watcher that an action begins, which saves the commonest ones a call.
const beginAction = () => dispatchEvent(new Event('harnery-begin'));

function childrenOf(element) {
  if (element.localName === 'slot' && element.assignedNodes?.().length) return element.assignedNodes();
  if (element.localName === 'details' && !element.open) return element.querySelectorAll(':scope > summary');
  const children = [];
  for (let child = (shadowOf(element) ?? element).firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

const parentOf = node => node.assignedSlot ?? node.parentNode ?? node.host;

function isWithin(node, ancestor) {
  while (node && node !== ancestor) node = parentOf(node);
  return node === ancestor;
}

// Something that holds until nodes come or go. A new shadow root is no mutation, so the watcher tells of it.
function untilChanged() {
  const fact = { holds: false };
  const forget = () => {
    fact.holds = false;
    changes.disconnect();
  };
  const changes = new MutationObserver(forget);
  addEventListener('harnery-shadow-root', forget);
  fact.note = () => {
    fact.holds = true;
    changes.observe(document, { subtree: true, childList: true });
  };
  return fact;
}

// Finding that out means a visit to every element, which is most of the cost of a verb on a large page.
const hasNoRoots = untilChanged();

// The document or element, and every shadow root below it.
function scopesUnder(top) {
  if (hasNoRoots.holds) return [top];
  const scopes = top.nodeType === Node.ELEMENT_NODE && shadowOf(top) ? [top, shadowOf(top)] : [top];
  for (const scope of scopes) {
    const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT);
    while (walker.nextNode()) {
      const root = shadowOf(walker.currentNode);
      if (root) scopes.push(root);
    }
  }
  // The parser adds shadow roots unannounced.
  if (top === document && scopes.length === 1 && document.readyState !== 'loading') hasNoRoots.note();
  return scopes;
}

// A target is a ref's number or a selector.
function matching(target) {
  if (typeof target === 'number') {
    const element = numbered.get(target)?.deref();
    if (!element?.isConnected) throw 'the ref is stale, since its element has gone; take a new snapshot';
    return [element];
  }
  const scopes = scopesUnder(document);
  try {
    return scopes.flatMap(scope => [...scope.querySelectorAll(target)]);
  } catch {
    throw 'it is not a valid CSS selector';
  }
}

function find(target) {
  const elements = matching(target);
  if (elements.length === 0) throw 'nothing matches it';
  if (elements.length > 1) throw `it is ambiguous: ${elements.length} elements match`;
  return elements[0];
}

const isRendered = untilChanged();

// Whether nodes have come or gone since the last call. If so, sections that Chromium skips while
// they are off screen are made to render, since they would have no text, roles or names.
function hasChanged() {
  if (isRendered.holds) return false;
  isRendered.note();
  for (const element of [...document.getElementsByTagName('*')].filter(element => getComputedStyle(element).contentVisibility === 'auto')) {
    // An animation changes the style and leaves the DOM as it is.
    element.animate({ contentVisibility: ['visible', 'visible'] }, { fill: 'forwards' });
  }
  return true;
}

function checkedLength(text) {
  if (text.length > 32 << 20) throw 'the result is longer than the limit of 32 Mi characters';
  return text;
}

// Joins neighbouring strings, and leaves the holes for frames between them.
function joined(pieces) {
  const parts = [''];
  for (const piece of pieces) {
    if (typeof piece === 'string') parts[parts.length - 1] += piece;
    else parts.push(piece, '');
  }
  return parts.map(part => (typeof part === 'string' ? checkedLength(part) : part));
}

const holeFor = (frame, indent) => ({ frame: frames.push(frame) - 1, indent });
